#include "diagnose/sinogram_quality.hpp"

#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace strata::internal {

SinogramQuality quality_of(const CorrectedViews& sinograms) {
  const Extent extent = sinograms.extent;
  const std::vector<double> values = some_values(sinograms);
  const double low = quantile(values, 0.01);
  const double high = low + contrast_of(sinograms);
  // A truncated object leaves no air, whose level is then still 0.
  const double air = lesser(low, 0.);
  SinogramQuality quality{noise_of(sinograms, 0, mix(low, high, 0.2)), high - air};
  if (!(quality.contrast > 0)) return quality;
  const auto level_of = [&](Index column) {
    return quantile(
        tabulate(extent.planes, [&](Index view) { return sinograms.at(view, extent.rows / 2, column); }),
        0.8);
  };
  const std::vector<double> levels = tabulate(extent.columns, level_of);
  const double least = air + 0.05 * quality.contrast + 3 * quality.noise;
  quality.object_width = static_cast<double>(greater<Index>(
      std::ranges::count_if(levels, [&](double level) { return level > least; }), extent.columns / 4));
  const auto margin = greater<Index>(extent.columns / 50, 1);
  const auto edge_at = [&](Index first) {
    return (median({levels.begin() + first, levels.begin() + first + margin}) - quality.noise) /
           quality.contrast;
  };
  quality.edges = {edge_at(0), edge_at(extent.columns - margin)};
  quality.is_positive = low > -4 * quality.noise - 0.02 * quality.contrast;
  return quality;
}

RemovedStripes removed_stripes(const CorrectedViews& before, const CorrectedViews& after, double axis) {
  constexpr double kNearAxis = 6;
  const Extent extent = before.extent;
  const auto parts = lesser<Index>(8, extent.planes);
  const auto bend_of = [](const CorrectedViews& rows, Index view, Index pixel) -> double {
    const float* at = rows.frame(view) + pixel;
    return at[-1] - 2 * at[0] + at[1];
  };
  std::vector<std::array<double, 3>> sums(extent.plane_size());  // of all steps, of bends, and of steady ones
  parallel_for_each(extent.plane_size(), [&](Index pixel) {
    const Index column = pixel % extent.columns;
    if (column == 0 || column == extent.columns - 1 ||
        std::abs(static_cast<double>(column) - axis) < kNearAxis)
      return;
    double steps = 0;
    double removed = 0;
    for (Index view = 0; view < extent.planes; ++view) {
      const auto change = [&](Index at) { return before.frame(view)[at] - after.frame(view)[at]; };
      steps += std::pow(change(pixel) - change(pixel - 1), 2) / 2;
      removed +=
          (bend_of(before, view, pixel) - bend_of(after, view, pixel)) / static_cast<double>(extent.planes);
    }
    Index showing = 0;
    for (Index part = 0; part < parts; ++part) {
      const Range views = even_share({0, extent.planes}, parts, part);
      const double usual =
          median(tabulate(views.size(), [&](Index i) { return bend_of(before, views.first + i, pixel); }));
      showing += usual * removed > removed * removed / 3 ? 1 : 0;
    }
    sums[pixel] = {steps, removed * removed, showing >= parts - parts / 8 ? removed * removed : 0};
  });
  std::array<double, 3> total{};
  for (const auto& own : sums) std::ranges::transform(total, own, total.begin(), std::plus());
  return {std::sqrt(total[0] / static_cast<double>(extent.size())), total[1] > 0 ? total[2] / total[1] : 0};
}

}  // namespace strata::internal
