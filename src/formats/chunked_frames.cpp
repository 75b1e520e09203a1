#include "formats/chunked_frames.hpp"

#include "core/threads.hpp"
#include "formats/images/samples.hpp"

namespace strata::internal {
namespace {

class ChunkedFrames final : public FrameStack {
 public:
  ChunkedFrames(FrameMetadata facts, Extent stored_chunk, bool is_big_endian, LoadChunk load)
      : FrameStack(std::move(facts)),
        stored_(stored_chunk),
        is_big_endian_(is_big_endian),
        load_(std::move(load)) {}

  void read(Range frames, Range rows, Samples to) const override {
    constexpr Index kMostBytesAtOnce = Index{1} << 30;
    constexpr Index kLeastBytesOfATask = Index{1} << 16;
    if (frames.empty() || rows.empty()) return;
    const Extent first{frames.first / stored_.planes, rows.first / stored_.rows, 0};
    const Extent chunks{divide_up(frames.end, stored_.planes) - first.planes,
                        divide_up(rows.end, stored_.rows) - first.rows,
                        divide_up(extent.columns, stored_.columns)};
    const Index each = divide_up(kLeastBytesOfATask, chunk_bytes());
    const auto read_task = [&](Index task) {
      for (Index i = task * each; i < lesser((task + 1) * each, chunks.size()); ++i) {
        read_chunk({(first.planes + i / chunks.plane_size()) * stored_.planes,
                    (first.rows + i / chunks.columns % chunks.rows) * stored_.rows,
                    i % chunks.columns * stored_.columns},
                   frames, rows, to);
      }
    };
    const Index tasks = divide_up(chunks.size(), each);
    const auto that_fit = greater<Index>(kMostBytesAtOnce / chunk_bytes(), 1);
    for_each_piece({0, tasks}, that_fit < host_threads() ? that_fit : tasks, [&](Range some) {
      parallel_for_each(some.size(), [&](Index task) { read_task(some.first + task); });
    });
  }

 private:
  Index chunk_bytes() const { return stored_.size() * type.bits / 8; }

  void read_chunk(Extent corner, Range frames, Range rows, Samples to) const {
    // Fresh memory for each chunk would cost a third as much as decompressing it.
    constexpr Index kLargestKept = Index{1} << 25;
    thread_local ChunkBuffers kept;
    ChunkBuffers own;
    const Range planes = intersection(frames.shifted(-corner.planes), {0, stored_.planes});
    const Range lines = intersection(rows.shifted(-corner.rows), {0, stored_.rows});
    const Index count = lesser(stored_.columns, extent.columns - corner.columns);
    const Index size = type.bits / 8;
    const std::span samples = load_(corner, planes, chunk_bytes() <= kLargestKept ? kept : own);
    const Extent result{frames.size(), rows.size(), extent.columns};
    for (Index plane = planes.first; plane < planes.end; ++plane) {
      for (Index line = lines.first; line < lines.end; ++line) {
        const std::span row = samples.subspan(stored_.offset(plane, line, 0) * size, count * size);
        if (is_big_endian_) swap_bytes(row, size);
        convert_samples(type, row.data(), count,
                        advanced(to, result.offset(corner.planes + plane - frames.first,
                                                   corner.rows + line - rows.first, corner.columns)));
      }
    }
  }

  Extent stored_;
  bool is_big_endian_;
  LoadChunk load_;
};

}  // namespace

Frames chunked_frames(FrameMetadata facts, Extent stored_chunk, bool is_big_endian, LoadChunk load) {
  facts.chunk = {lesser(stored_chunk.planes, greater<Index>(facts.extent.planes, 1)),
                 lesser(stored_chunk.rows, greater<Index>(facts.extent.rows, 1)), facts.extent.columns};
  return std::make_shared<ChunkedFrames>(std::move(facts), stored_chunk, is_big_endian, std::move(load));
}

}  // namespace strata::internal
