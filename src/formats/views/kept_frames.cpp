#include "formats/views/kept_frames.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/threads.hpp"

namespace strata::internal {
namespace {

template <class Sample>
class KeptFrames final : public FrameStack {
 public:
  explicit KeptFrames(Frames source) : FrameStack(FrameMetadata(*source)), source_(std::move(source)) {
    chunk = {1, 1, extent.columns};
  }

  void read(Range frames, Range rows, Samples to) const override {
    std::vector<const Sample*> starts;
    for (Index frame = frames.first; frame < frames.end; ++frame)
      starts.push_back(kept(frame) + rows.first * extent.columns);
    const Index size = rows.size() * extent.columns;
    parallel_for_ranges(frames.size(), bytes_of<Sample>(size), [&](Range share) {
      for (Index i = share.first; i < share.end; ++i)
        std::visit([&](auto* first) { std::copy_n(starts[i], size, first + i * size); }, to);
    });
  }

 private:
  /// Frames that are stored together are read together.
  const Sample* kept(Index frame) const {
    const Index depth = source_->chunk.planes;
    const Index first = frame / depth * depth;
    const std::scoped_lock lock(mutex_);
    if (!groups_.contains(first)) {
      const Range group{first, lesser(first + depth, extent.planes)};
      std::vector<Sample> samples(group.size() * extent.plane_size());
      source_->read(group, {0, extent.rows}, samples.data());
      groups_.emplace(first, std::move(samples));
    }
    return groups_.at(first).data() + (frame - first) * extent.plane_size();
  }

  Frames source_;
  mutable std::mutex mutex_;
  mutable std::map<Index, std::vector<Sample>> groups_;  ///< by their first frames
};

}  // namespace

Frames kept_in_memory(const Frames& source, Index most_bytes) {
  if (source->array() != nullptr || source->chunk.planes * source->chunk.rows == 1) return source;
  return with_sample_type(source->type, [&]<class Sample>(Sample /*kind*/) -> Frames {
    if (bytes_of<Sample>(source->extent.size()) > most_bytes) return source;
    return std::make_shared<KeptFrames<Sample>>(source);
  });
}

}  // namespace strata::internal
