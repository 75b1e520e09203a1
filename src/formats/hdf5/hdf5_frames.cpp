#include "formats/hdf5/hdf5_frames.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "formats/chunked_frames.hpp"

namespace strata::internal {
namespace {

FrameMetadata facts_of(const hdf5::Dataset& dataset) {
  const hdf5::NumberType type = dataset.type();
  return {dataset.label(),
          dataset.extent(),
          dataset.chunk(),
          {type.is_float    ? SampleKind::floating
           : type.is_signed ? SampleKind::signed_integer
                            : SampleKind::unsigned_integer,
           type.bits},
          dataset.has_filters()};
}

using SharedDataset = std::shared_ptr<const hdf5::Dataset>;

/// Reads through HDF5 itself.
class Hdf5Frames final : public FrameStack {
 public:
  explicit Hdf5Frames(SharedDataset dataset) : FrameStack(facts_of(*dataset)), dataset_(std::move(dataset)) {}

  void read(Range frames, Range rows, Samples to) const override {
    std::visit([&](auto* first) { dataset_->read(frames, rows, first); }, to);
  }

 private:
  SharedDataset dataset_;
};

Frames stored_frames_of(const SharedDataset& dataset) {
  const auto format = dataset->chunk_format();
  if (!format) return std::make_shared<Hdf5Frames>(dataset);
  return chunked_frames(facts_of(*dataset), format->shape, format->is_big_endian,
                        [dataset, chunks = *format](Extent corner, Range /*planes*/, ChunkBuffers& buffers) {
                          return dataset->read_chunk(chunks, corner, buffers);
                        });
}

/// Reads a virtual dataset straight from its compressed sources.
class VirtualFrames final : public FrameStack {
 public:
  VirtualFrames(FrameMetadata facts, std::vector<hdf5::VirtualSource> sources)
      : FrameStack(std::move(facts)), origins_(extent.planes) {
    for (hdf5::VirtualSource& source : sources) {
      const Frames frames = stored_frames_of(std::make_shared<hdf5::Dataset>(std::move(source.dataset)));
      for (std::size_t i = 0; i < source.frames.size(); ++i)
        origins_[source.frames[i]] = {frames, source.source_frames[i]};
      chunk = frames->chunk;
    }
    chunk.planes = lesser(chunk.planes, extent.planes);
    is_compressed = true;
  }

  void read(Range frames, Range rows, Samples to) const override {
    std::vector<Range> runs;
    for (Index frame = frames.first; frame < frames.end; ++frame) {
      const Origin& origin = origins_[frame];
      if (runs.empty() || origin.source != origins_[frame - 1].source ||
          origin.frame != origins_[frame - 1].frame + 1)
        runs.push_back({frame, frame});
      ++runs.back().end;
    }
    for_each_part(*this, count_of(runs), [&](Index number) {
      const Range run = runs[number];
      const Origin& origin = origins_[run.first];
      origin.source->read(run.shifted(origin.frame - run.first), rows,
                          advanced(to, (run.first - frames.first) * rows.size() * extent.columns));
    });
  }

 private:
  struct Origin {
    Frames source;
    Index frame = 0;
  };

  std::vector<Origin> origins_;
};

class WrittenFrames final : public FrameStack {
 public:
  WrittenFrames(Frames source, SharedDataset dataset)
      : FrameStack(FrameMetadata(*source)), source_(std::move(source)), dataset_(std::move(dataset)) {}

  void read(Range frames, Range rows, Samples to) const override {
    for (Index frame = frames.first; frame < frames.end; ++frame) {
      if (!dataset_->is_written(frame, rows)) {
        throw InputError(
            "frame {} of {} was never written, as in a scan that was cut short. Leave out such views with "
            "<<use-views>> or <<drop-views>>",
            frame, label);
      }
    }
    source_->read(frames, rows, to);
  }

 private:
  Frames source_;
  SharedDataset dataset_;
};

}  // namespace

Frames hdf5_frames(hdf5::Dataset dataset, bool refuses_holes) {
  std::vector<hdf5::VirtualSource> sources = dataset.sources();
  if (std::ranges::any_of(sources,
                          [](const hdf5::VirtualSource& source) { return source.dataset.has_filters(); }))
    return std::make_shared<VirtualFrames>(facts_of(dataset), std::move(sources));
  const auto shared = std::make_shared<const hdf5::Dataset>(std::move(dataset));
  const Frames frames = stored_frames_of(shared);
  return refuses_holes && shared->may_have_holes() ? std::make_shared<WrittenFrames>(frames, shared) : frames;
}

}  // namespace strata::internal
