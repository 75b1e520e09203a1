#include "preprocess/blocks.hpp"

#include "core/threads.hpp"
#include "io/transfer.hpp"

namespace strata::internal {

Extent block_extent(const FrameStack& frames, Extent wanted, Index margin, Index most_bytes) {
  const Extent chunk = frames.chunk;
  Index count = planes_per_piece(wanted.planes, bytes_of<float>(wanted.plane_size()), most_bytes);
  // Each core decompresses chunks of its own, and small ones a few at a time, so that it seldom waits for the
  // others.
  if (const Index threads = host_threads(); frames.is_compressed && threads > 1 && chunk.planes == 1) {
    constexpr Index kMostFramesEach = 4;
    const auto each = clamped<Index>(
        kLargestPieceBytes / 4 / bytes_of<float>(greater<Index>(wanted.plane_size(), 1)), 1, kMostFramesEach);
    count = greater(count, lesser(wanted.planes, each * threads));
  }
  Extent block{count / chunk.planes * chunk.planes, frames.extent.rows, wanted.columns};
  if (chunk.planes > count) {
    constexpr Index kLeastRows = 8;
    const Index rows = greater(kLeastRows, wanted.rows * count / chunk.planes);
    block = {chunk.planes, divide_up(rows, chunk.rows) * chunk.rows, wanted.columns};
  }
  const Index most_lines = most_bytes / bytes_of<float>(wanted.columns);
  const Index lines_per_frame = lesser(block.rows, wanted.rows) + 2 * margin;
  if (lines_per_frame > most_lines) block.rows = greater(margin, most_lines - 2 * margin);
  block.planes = clamped<Index>(most_lines / lines_per_frame, 1, block.planes);
  return block;
}

}  // namespace strata::internal
