#include "preprocess/blocks.hpp"

#include "core/threads.hpp"
#include "io/transfer.hpp"

namespace strata::internal {
namespace {

template <class Sample>
std::vector<float> mean_frame_of(const FrameStack& frames, Range rows, Index most_bytes) {
  const Extent extent{frames.extent.planes, rows.size(), frames.extent.columns};
  const Extent block = block_extent(frames, extent, 1, most_bytes);
  std::vector<double> sums(extent.plane_size());
  std::vector<float> means(extent.plane_size());  // holds each pixel's count of samples until the end
  std::vector<Sample> samples;
  for_each_piece({0, extent.planes}, block.planes, [&](Range planes) {
    for_each_aligned_piece(rows, block.rows, [&](Range some_rows) {
      const Index pixels = some_rows.size() * extent.columns;
      const Index first_pixel = (some_rows.first - rows.first) * extent.columns;
      samples.resize(planes.size() * pixels);
      frames.read(planes, some_rows, samples.data());
      parallel_for_ranges(pixels, bytes_of<float>(planes.size()), [&](Range some) {
        for (Index plane = 0; plane < planes.size(); ++plane) {
          for (Index pixel = some.first; pixel < some.end; ++pixel) {
            const Sample sample = samples[plane * pixels + pixel];
            sums[first_pixel + pixel] += std::isfinite(sample) ? sample : 0;
            means[first_pixel + pixel] += std::isfinite(sample) ? 1 : 0;
          }
        }
      });
    });
  });
  for (std::size_t pixel = 0; pixel < means.size(); ++pixel)
    means[pixel] = static_cast<float>(sums[pixel] / means[pixel]);
  return means;
}

}  // namespace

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

std::vector<float> mean_frame(const FrameStack& frames, Range rows, Index most_bytes) {
  return with_sample_type(
      frames.type, [&](auto sample) { return mean_frame_of<decltype(sample)>(frames, rows, most_bytes); });
}

}  // namespace strata::internal
