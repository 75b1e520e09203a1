#include "diagnose/air_columns.hpp"

#include <numbers>
#include <numeric>

#include "core/statistics.hpp"
#include "preprocess/lit_columns.hpp"

namespace strata::internal {
namespace {

/// One profile for each view: the mean of the rows, in cells of a few columns.
struct Profiles {
  CorrectedViews cells;
  double noise;
  double contrast;

  Index views() const { return cells.extent.planes; }

  /// For each view, the mean of some cells.
  std::vector<double> means_of(Range some) const {
    return tabulate(views(), [&](Index view) {
      const float* line = cells.frame(view);
      return std::accumulate(line + some.first, line + some.end, 0.) / static_cast<double>(some.size());
    });
  }

  /// For each view, by how much some cells exceed `levels`.
  std::vector<double> excess_of(Range some, const std::vector<double>& levels) const {
    std::vector<double> excess = means_of(some);
    std::ranges::transform(excess, levels, excess.begin(), std::minus());
    return excess;
  }
};

/// The cells that are air, from one end of `lit` inwards. `step` is 1 from the first end, and -1 from the
/// last.
Range margin_of(const Profiles& profiles, Range lit, Index step) {
  const auto least = greater<Index>(lit.size() / 32, 3);
  const Index edge = step > 0 ? lit.first : lit.end - 1;
  const auto cells_at = [&](Index from, Index count) {
    const Index near = edge + step * from;
    const Index far = near + step * (count - 1);
    return Range{lesser(near, far), greater(near, far) + 1};
  };
  const std::vector<double> levels = profiles.means_of(cells_at(0, least));
  const double tolerance = 0.015 * profiles.contrast + 4 * profiles.noise;
  // A few views may be blocked or blank, which the self-check sees to.
  const auto is_level = [&](Range some) {
    const std::vector<double> excess = profiles.excess_of(some, levels);
    return quantile(excess, 0.98) < tolerance && quantile(excess, 0.02) > -tolerance;
  };
  Index length = 0;
  while (length < lit.size() / 3 && is_level(cells_at(length, 2))) ++length;
  if (length < least) return {};
  for (Index first = lit.first; first + least <= lit.end; first += least) {
    if (median(profiles.excess_of({first, first + least}, levels)) < -3 * tolerance) return {};
  }
  // The object's rim may reach a little further than it shows.
  return cells_at(0, greater(length * 2 / 3, least - 1));
}

}  // namespace

std::optional<AirColumns> find_air(const Scan& scan, Values values, Range rows) {
  constexpr Index kMostCells = 128;
  constexpr Index kFewestCells = 16;
  const Extent extent = scan.extent();
  const Index bin = divide_up(extent.columns, kMostCells);
  Corrections plain;
  plain.values = values;
  const Scan band = picked(scan, {indices_of({0, extent.planes}), indices_of(rows), {0, extent.columns}});
  const Range lit_part = lit_columns(band, {0, rows.size()}, rows.size()).front();
  const Range lit{divide_up(lit_part.first, bin), lit_part.end / bin};
  if (lit.size() < kFewestCells) return std::nullopt;
  Profiles profiles{ScanSampler(band).read_all_views(plain, {0, 1}, {rows.size(), bin, 0}), 0, 0};
  const auto contrasts = tabulate(extent.planes, [&](Index view) {
    const auto [low, high] =
        std::ranges::minmax(std::span(profiles.cells.frame(view) + lit.first, lit.size()));
    return high - low;
  });
  profiles.contrast = quantile(contrasts, 0.8);
  if (!(profiles.contrast > 0)) return std::nullopt;
  const auto noise_at = [&](Index cell) {
    return robust_deviation(profiles.excess_of({cell, cell + 1}, profiles.means_of({cell + 1, cell + 2}))) /
           std::numbers::sqrt2;
  };
  // Where an object passes the edge, that would count as noise.
  profiles.noise = lesser(lesser(noise_at(lit.first), noise_at(lit.end - 2)), noise_of(profiles.cells));
  const Range first = margin_of(profiles, lit, 1);
  const Range last = margin_of(profiles, lit, -1);
  const Range air = last.size() > first.size() ? last : first;
  if (air.empty()) return std::nullopt;
  const std::vector<double> levels = profiles.means_of(air);
  const double spread = (quantile(levels, 0.95) - quantile(levels, 0.05)) / 3.3;
  const double of_noise = profiles.noise / std::sqrt(static_cast<double>(air.size()));
  return AirColumns{
      {air.first * bin, air.end * bin},
      median(levels) / profiles.contrast,
      spread > 2 * of_noise ? std::sqrt(spread * spread - of_noise * of_noise) / profiles.contrast : 0};
}

}  // namespace strata::internal
