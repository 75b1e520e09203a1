#include "operators/stored_floats.hpp"

#include <random>

#include "core/error.hpp"
#include "core/text.hpp"

namespace strata::internal {
namespace {

/// The file's name is removed as soon as it is open, so a killed job leaves nothing behind.
std::unique_ptr<File> make_scratch_file(const std::filesystem::path& folder, Index bytes) {
  std::random_device random;
  const auto path = folder / fmt::format("strata-scratch-{:08x}{:08x}", random(), random());
  try {
    auto file = std::make_unique<File>(path, File::Mode::create);
    std::filesystem::remove(path);
    file->claim_space(bytes);
    return file;
  } catch (const RunError& error) {
    throw InputError(
        "{}. Give <<scratch>> a folder that you may write to, with room for the plan's arrays ({} for this "
        "one)",
        error.what(), format_bytes(bytes));
  }
}

}  // namespace

std::vector<Block> split_block(Block region, Index columns, Index most_floats) {
  std::vector<Block> blocks;
  const Extent extent = region.extent(columns);
  if (extent.size() == 0) return blocks;
  for_each_piece(region.planes, greater<Index>(1, most_floats / extent.plane_size()), [&](Range planes) {
    for_each_piece(region.rows, clamped<Index>(most_floats / columns, 1, extent.rows), [&](Range rows) {
      blocks.push_back({planes, rows});
    });
  });
  return blocks;
}

StoredFloats::StoredFloats(Backend& backend, Extent extent, Place place,
                           const std::filesystem::path& scratch_folder)
    : extent_(extent), place_(place) {
  if (place == Place::scratch) {
    file_ = make_scratch_file(scratch_folder, bytes_of<float>(extent.size()));
  } else {
    memory_ = {backend, extent.size(), place == Place::compute ? Memory::compute : Memory::transfer};
  }
}

template <class Visit>
void StoredFloats::for_each_file_run(Block block, Visit visit) const {
  constexpr Index kLongestRun = Index{1} << 17;
  const Index plane_size = block.extent(extent_.columns).plane_size();
  std::vector<float> bounce(lesser(plane_size, kLongestRun));
  for (Index plane = 0; plane < block.planes.size(); ++plane) {
    for_each_piece({0, plane_size}, kLongestRun, [&](Range run) {
      visit(bytes_of<float>(offset_of(block) + plane * extent_.plane_size() + run.first),
            plane * plane_size + run.first, std::span(bounce).first(run.size()));
    });
  }
}

void StoredFloats::read(Queue& queue, Block block, float* to) const {
  const Extent dense = block.extent(extent_.columns);
  if (dense.size() == 0) return;
  if (file_) {
    return for_each_file_run(block, [&](Index in_file, Index in_block, std::span<float> bounce) {
      file_->read(in_file, std::as_writable_bytes(bounce));
      queue.copy(to + in_block, bounce.data(), count_of(bounce));
      queue.synchronize();
    });
  }
  const Index run = bytes_of<float>(dense.plane_size());
  queue.copy_runs(to, memory_.data() + offset_of(block),
                  {dense.planes, run, run, bytes_of<float>(extent_.plane_size())});
}

void StoredFloats::write(Queue& queue, Block block, const float* from) {
  const Extent dense = block.extent(extent_.columns);
  if (dense.size() == 0) return;
  if (file_) {
    return for_each_file_run(block, [&](Index in_file, Index in_block, std::span<float> bounce) {
      queue.copy(bounce.data(), from + in_block, count_of(bounce));
      queue.synchronize();
      file_->write(in_file, std::as_bytes(bounce));
    });
  }
  const Index run = bytes_of<float>(dense.plane_size());
  queue.copy_runs(memory_.data() + offset_of(block), from,
                  {dense.planes, run, bytes_of<float>(extent_.plane_size()), run});
}

}  // namespace strata::internal
