#include "mpi/ownership.hpp"

#include <algorithm>
#include <numeric>

#include "geometry/shadow.hpp"

namespace strata::internal {
namespace {

double row_on_axis(const PixelMap<double>& map, const Grid& grid, double z) {
  return map(middle(grid.nx), middle(grid.ny), z).row;
}

bool rows_rise_with_z(const PixelMap<double>& map, const Grid& grid) {
  return row_on_axis(map, grid, middle(grid.nz) + 0.5) >= row_on_axis(map, grid, middle(grid.nz) - 0.5);
}

}  // namespace

Ownership::Ownership(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid)
    : slices_(grid.nz) {
  // A view's height is how many rows above the grid's centre it looks.
  std::vector<std::pair<double, Index>> heights;
  for (Index view = 0; view < count_of(maps); ++view) {
    const Range rows = shadow_rows(maps[view], detector, grid, {0, grid.nz});
    if (rows.empty()) continue;
    seen_rows_ = hull(seen_rows_, rows);
    const double height = middle(detector.rows) - row_on_axis(maps[view], grid, middle(grid.nz));
    heights.emplace_back(rows_rise_with_z(maps[view], grid) ? height : -height, view);
  }
  std::ranges::sort(heights);
  seen_views_ = count_of(heights);
  // Quartiles keep a few stray views from deciding. They are this far apart if the climb is half the
  // detector.
  const bool climbs = seen_views_ > 0 && heights[3 * seen_views_ / 4].first - heights[seen_views_ / 4].first >
                                             static_cast<double>(detector.rows) / 4;
  if (!climbs) {
    divide_rows(maps, detector, grid);
    return;
  }
  slice_of_view_.assign(maps.size(), -1);
  for (Index i = 0; i < seen_views_; ++i) slice_of_view_[heights[i].second] = i * slices_ / seen_views_;
}

/// Thin layers of slices share each row equally with the others that project onto it. Each layer then gets as
/// many consecutive rows as its shares add up to.
void Ownership::divide_rows(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid) {
  constexpr Index kMostLayers = 128;
  constexpr Index kSampledViews = 13;
  std::vector<PixelMap<double>> sampled;
  for (Index i = 0; i < kSampledViews && !maps.empty(); ++i)
    sampled.push_back(maps[i * count_of(maps) / kSampledViews]);
  const Index layers = lesser(slices_, kMostLayers);
  std::vector<Range> shadows;
  std::vector<double> sharers(detector.rows);
  for (Index layer = 0; layer < layers; ++layer) {
    const Range rows =
        shadows.emplace_back(shadow_rows(sampled, detector, grid, even_share({0, slices_}, layers, layer)));
    for (Index row = rows.first; row < rows.end; ++row) sharers[row] += 1;
  }
  std::vector<double> below{0};
  for (Index layer = 0; layer < layers; ++layer) {
    double share = 0;
    for (Index row = shadows[layer].first; row < shadows[layer].end; ++row) share += 1 / sharers[row];
    const Index slices = even_share({0, slices_}, layers, layer).size();
    for (Index i = 0; i < slices; ++i) below.push_back(below.back() + share / static_cast<double>(slices));
  }
  const Range all = std::accumulate(shadows.begin(), shadows.end(), Range{}, hull);
  const bool rises = sampled.empty() || rows_rise_with_z(sampled.front(), grid);
  for (const double rows : below)
    row_cuts_.push_back(rises ? all.first + std::llround(rows) : all.end - std::llround(rows));
  // The first and the last slab take the rows that the sampled views have missed.
  row_cuts_.front() = rises ? 0 : detector.rows;
  row_cuts_.back() = rises ? detector.rows : 0;
}

Range Ownership::rows_of(Range slab, Range seen) const {
  const auto [first, end] = std::minmax(row_cuts_[slab.first], row_cuts_[slab.end]);
  return intersection({first, end}, seen);
}

}  // namespace strata::internal
