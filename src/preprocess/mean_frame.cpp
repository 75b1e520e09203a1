#include "preprocess/mean_frame.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.hpp"
#include "preprocess/blocks.hpp"

namespace strata::internal {
namespace {

/// Frames are compared with their fellows in groups of at most this many, which bounds the memory.
constexpr Index kGroupFrames = 8;
/// The noise is taken from about this many neighbouring pixels of a row.
constexpr Index kNoisePixels = 64;

/// Adds up the samples of some consecutive pixels in one group of frames.
template <class Sample>
struct PixelRun {
  const Sample* samples;
  Index frame_pitch;
  Index frames;
  Index pixels;  ///< under twice kNoisePixels
  bool is_whole_numbers;
  Reference kind;

  void add_to(double* sums, float* counts) const {
    RunValues lows{};
    RunValues ranges{};
    add_all(sums, counts, lows, ranges);
    if (frames < 2 || pixels < kGroupFrames) return;
    // Most runs have no spot, which this shows sooner than a median could.
    if (*std::max_element(ranges.begin(), ranges.begin() + pixels) <=
        3 * std::reduce(ranges.begin(), ranges.begin() + pixels) / static_cast<float>(pixels))
      return;
    // Gaussian noise takes about one range in ten million beyond this.
    const float usual =
        (2 + 16 / static_cast<float>(frames)) * greater(middle_of(ranges), is_whole_numbers ? 1.F : 0.F);
    const float level = greater(middle_of(lows), usual);
    // Some pixels of a camera flicker in the dark by tens of counts, as they do in the views too.
    constexpr float kMostFlicker = 256;
    const float least = kind == Reference::dark ? lesser(2 * level, kMostFlicker) : 0;
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      // A brighter pixel has more noise, as at the edge of the beam.
      const float most = lows[pixel] > level && level > 0 ? usual * lows[pixel] / level : usual;
      if (ranges[pixel] > greater(most, least))
        take_back_outliers(pixel, most / 2, sums[pixel], counts[pixel]);
    }
  }

 private:
  using RunValues = std::array<float, 2 * kNoisePixels>;

  /// Gives each pixel's least sample, and the range of its samples. The sums are local, so that the loop
  /// vectorises.
  void add_all(double* sums, float* counts, RunValues& lows, RunValues& ranges) const {
    std::array<double, 2 * kNoisePixels> own_sums{};
    RunValues own_counts{};
    RunValues least{};
    RunValues greatest{};
    least.fill(HUGE_VALF);
    greatest.fill(-HUGE_VALF);
    for (Index frame = 0; frame < frames; ++frame) {
      for (Index pixel = 0; pixel < pixels; ++pixel) {
        const float sample = at(frame, pixel);
        const bool is_valid = std::is_integral_v<Sample> || std::isfinite(sample);
        own_sums[pixel] += is_valid ? sample : 0;
        own_counts[pixel] += is_valid ? 1 : 0;
        least[pixel] = lesser(is_valid ? sample : HUGE_VALF, least[pixel]);
        greatest[pixel] = greater(is_valid ? sample : -HUGE_VALF, greatest[pixel]);
      }
    }
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      sums[pixel] += own_sums[pixel];
      counts[pixel] += own_counts[pixel];
      lows[pixel] = least[pixel];
      ranges[pixel] = greater(greatest[pixel] - least[pixel], 0.F);
    }
  }

  float at(Index frame, Index pixel) const {
    return static_cast<float>(samples[frame * frame_pitch + pixel]);
  }

  float middle_of(RunValues values) const {
    std::nth_element(values.begin(), values.begin() + pixels / 2, values.begin() + pixels);
    return values[pixels / 2];
  }

  void take_back_outliers(Index pixel, float tolerance, double& sum, float& count) const {
    std::vector<float> values;
    for (Index frame = 0; frame < frames; ++frame) {
      if (std::isfinite(at(frame, pixel))) values.push_back(at(frame, pixel));
    }
    std::ranges::sort(values);
    // A spot adds light, so of two middle values the lower is the safer.
    const float middle = values[(values.size() - 1) / 2];
    for (const float value : values) {
      if (std::abs(value - middle) <= tolerance) continue;
      sum -= value;
      count -= 1;
    }
  }
};

template <class Sample>
std::vector<float> mean_frame_of(const FrameStack& frames, Reference kind, Range rows, Index most_bytes) {
  const Extent extent{frames.extent.planes, rows.size(), frames.extent.columns};
  const Extent block = block_extent(frames, extent, 1, most_bytes);
  const Index groups = divide_up(extent.planes, kGroupFrames);
  const Index groups_at_once = divide_up(block.planes, kGroupFrames);
  const auto rows_at_once = clamped<Index>(
      most_bytes / bytes_of<Sample>(groups_at_once * kGroupFrames * extent.columns), 1, block.rows);
  const auto runs = greater<Index>(extent.columns / kNoisePixels, 1);
  const auto frames_of = [&](Index group) { return even_share({0, extent.planes}, groups, group); };
  std::vector<double> sums(extent.plane_size());
  std::vector<float> means(extent.plane_size());  // holds each pixel's count of samples until the end
  std::vector<Sample> samples;
  for_each_piece({0, groups}, groups_at_once, [&](Range some_groups) {
    const Range planes = hull(frames_of(some_groups.first), frames_of(some_groups.end - 1));
    for_each_aligned_piece(rows, rows_at_once, [&](Range some_rows) {
      const Index pixels = some_rows.size() * extent.columns;
      const Index first_pixel = (some_rows.first - rows.first) * extent.columns;
      samples.resize(planes.size() * pixels);
      frames.read(planes, some_rows, samples.data());
      const auto add_run = [&](Index run) {
        const Range own =
            even_share({0, extent.columns}, runs, run % runs).shifted(run / runs * extent.columns);
        for (Index group = some_groups.first; group < some_groups.end; ++group) {
          const PixelRun<Sample> part{&samples[(frames_of(group).first - planes.first) * pixels + own.first],
                                      pixels,
                                      frames_of(group).size(),
                                      own.size(),
                                      frames.type.kind != SampleKind::floating,
                                      kind};
          part.add_to(&sums[first_pixel + own.first], &means[first_pixel + own.first]);
        }
      };
      parallel_for_ranges(some_rows.size() * runs, bytes_of<float>(planes.size() * kNoisePixels),
                          [&](Range some) {
                            for (Index run = some.first; run < some.end; ++run) add_run(run);
                          });
    });
  });
  for (std::size_t pixel = 0; pixel < means.size(); ++pixel)
    means[pixel] = static_cast<float>(sums[pixel] / means[pixel]);
  return means;
}

}  // namespace

std::vector<float> mean_frame(const FrameStack& frames, Reference kind, Range rows, Index most_bytes) {
  if (frames.extent.planes == 1) {
    std::vector<float> values(rows.size() * frames.extent.columns);
    frames.read({0, 1}, rows, values.data());
    std::ranges::replace_if(
        values, [](float value) { return std::isinf(value); }, NAN);
    return values;
  }
  return with_sample_type(frames.type, [&](auto sample) {
    return mean_frame_of<decltype(sample)>(frames, kind, rows, most_bytes);
  });
}

}  // namespace strata::internal
