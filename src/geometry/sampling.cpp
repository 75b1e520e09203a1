#include "geometry/sampling.hpp"

#include "geometry/shadow.hpp"
#include "geometry/subproblem.hpp"

namespace strata {

ScanGeometry resampled(ScanGeometry geometry, Sampling sampling, Detector detector) {
  const auto rows = static_cast<double>(sampling.rows);
  const auto columns = static_cast<double>(sampling.columns);
  // From the old middle to the new, in old pixels.
  const double down = middle(detector.rows * sampling.rows) - middle(geometry.detector.rows);
  const double across = middle((detector.columns - 2 * sampling.first_column) * sampling.columns) -
                        middle(geometry.detector.columns);
  for (View& view : geometry.views)
    view = {view.source, view.center + across * view.u + down * view.v, columns * view.u, rows * view.v};
  geometry.detector = detector;
  return geometry;
}

Grid coarsened(const Grid& grid) {
  const double shift = grid.nz > 1 && grid.nz % 2 == 1 ? -grid.voxel / 2 : 0;
  return {divide_up(grid.nx, 2), divide_up(grid.ny, 2), greater<Index>(grid.nz / 2, 1), 2 * grid.voxel,
          grid.origin + shift * kAxisZ};
}

Grid padded(const Grid& grid, const ScanGeometry& geometry, Index margin) {
  Grid wide{grid.nx + 2 * margin, grid.ny + 2 * margin, grid.nz, grid.voxel, grid.origin};
  if (separates_in_z(whole_problem(geometry, grid))) return wide;
  const Range rows = shadow_rows(pixel_maps(geometry, grid), geometry.detector, grid, {0, grid.nz});
  const auto maps = pixel_maps(geometry, wide);
  const auto is_reached = [&](Index slice) {
    return !intersection(shadow_rows(maps, geometry.detector, wide, {slice, slice + 1}), rows).empty();
  };
  Index slices = 0;
  while (slices < margin && (is_reached(-1 - slices) || is_reached(grid.nz + slices))) ++slices;
  wide.nz += 2 * slices;
  return wide;
}

}  // namespace strata
