#include "geometry/shadow.hpp"

#include <limits>

namespace strata::internal {
namespace {

struct Interval {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double position, double reach) {
    low = lesser(low, position - reach);
    high = greater(high, position + reach);
  }

  /// The indices below `count` that lie strictly inside.
  Range inner_indices(Index count) const {
    const auto index = [count](double value) {
      return static_cast<Index>(clamped(value, 0., static_cast<double>(count)));
    };
    return {index(std::ceil(low + kPositionTolerance)), index(std::floor(high - kPositionTolerance) + 1)};
  }
};

}  // namespace

std::vector<PixelMap<double>> pixel_maps(const ScanGeometry& geometry, const Grid& grid) {
  std::vector<PixelMap<double>> maps;
  maps.reserve(geometry.views.size());
  for (const View& view : geometry.views)
    maps.push_back(pixel_map<double>(geometry.beam, view, geometry.detector, grid));
  return maps;
}

Range shadow_rows(const PixelMap<double>& map, Detector detector, const Grid& grid, Range slab) {
  if (slab.empty()) return {};
  Interval rows;
  Interval columns;
  // Interpolation reaches one voxel in forward projection, and one pixel in back-projection.
  for (const double voxel_reach : {1., 0.}) {
    for (const Vec3& corner : grid.corners(slab, voxel_reach)) {
      const Hit<double> hit = map(corner.x, corner.y, corner.z);
      rows.include(hit.row, 1 - voxel_reach);
      columns.include(hit.column, 1 - voxel_reach);
    }
  }
  const Range found = rows.inner_indices(detector.rows);
  return found.empty() || columns.inner_indices(detector.columns).empty() ? Range{} : found;
}

Range shadow_rows(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid, Range slab) {
  Range rows;
  for (const PixelMap<double>& map : maps) rows = hull(rows, shadow_rows(map, detector, grid, slab));
  return rows;
}

Range shadow_rows(const ScanGeometry& geometry, const Grid& grid) {
  return shadow_rows(pixel_maps(geometry, grid), geometry.detector, grid, {0, grid.nz});
}

bool is_upright(const PixelMap<double>& map, const Grid& grid) {
  const auto height = static_cast<double>(grid.nz);
  const auto width = static_cast<double>(greater(grid.nx, grid.ny));
  return std::abs(map.column.along_z) * height < kPositionTolerance &&
         std::abs(map.depth.along_z) * height * width < kPositionTolerance;
}

Range uniformly_seen_slices(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid) {
  Range slices{0, grid.nz};
  for (const PixelMap<double>& map : maps) {
    if (!is_upright(map, grid)) return {};
    for (const Vec3& corner : grid.corners({0, 1}, 0)) {
      // The row is linear in z: find where this edge of the grid enters and leaves the detector.
      const double row_at_zero = map(corner.x, corner.y, 0).row;
      const double rows_per_slice = map(corner.x, corner.y, 1).row - row_at_zero;
      Interval seen;
      for (const double row : {0., static_cast<double>(detector.rows - 1)}) {
        seen.include((row - row_at_zero) / rows_per_slice, 2 * kPositionTolerance);
      }
      slices = intersection(slices, seen.inner_indices(grid.nz));
      // Near the grid's faces, a voxel may also lie beside a row whose rays miss the grid and have no weight.
      const auto is_whole = [](double rows) {
        return std::abs(rows - std::round(rows)) < kPositionTolerance;
      };
      if (is_whole(row_at_zero) && is_whole(rows_per_slice)) continue;
      const auto margin =
          static_cast<Index>(lesser(1 / std::abs(rows_per_slice), static_cast<double>(grid.nz)) + 0.1);
      slices = intersection(slices, {margin, grid.nz - margin});
    }
  }
  return slices;
}

}  // namespace strata::internal
