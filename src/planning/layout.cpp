#include "planning/layout.hpp"

#include <cstring>

namespace strata::internal {

void Schedule::set_stages(Index stages) {
  batching.batches = overlap.stages = stages;
  // A projector that works on resident arrays needs a copy of a scan that is not resident.
  const bool copies_scan = shares_rows || !(storage.streams || storage.is_resident());
  overlap.shadow_buffers = copies_scan ? lesser<Index>(stages, 2) : 0;
}

std::vector<Range> Schedule::stages_of(const std::vector<Range>& batches) const {
  std::vector<Range> stages;
  for_each_piece({0, count_of(batches)}, batches_in_stage(), [&](Range some) {
    stages.push_back({batches[some.first].first, batches[some.end - 1].end});
  });
  return stages;
}

std::string Layout::to_bytes() const {
  const Schedule schedule = *this;
  std::string bytes(reinterpret_cast<const char*>(&schedule), sizeof schedule);
  return bytes.append(reinterpret_cast<const char*>(cuts.data()), bytes_of<Index>(count_of(cuts)));
}

Layout Layout::from_bytes(const std::string& bytes) {
  Schedule schedule;
  std::vector<Index> cuts((bytes.size() - sizeof schedule) / sizeof(Index));
  std::memcpy(&schedule, bytes.data(), sizeof schedule);
  std::memcpy(cuts.data(), bytes.data() + sizeof schedule, bytes.size() - sizeof schedule);
  return {schedule, cuts};
}

}  // namespace strata::internal
