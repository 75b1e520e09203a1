#include "geometry/sampling.hpp"

#include "geometry/shadow.hpp"
#include "geometry/subproblem.hpp"

namespace strata::internal {
namespace {

/// Returns a function of a slice of `other` that tells whether rays through `grid` also cross that slice. The
/// slice's index may lie outside `other`.
auto crossing_test(const Grid& grid, const Grid& other, const ScanGeometry& geometry) {
  return [rows = shadow_rows(geometry, grid), maps = pixel_maps(geometry, other),
          detector = geometry.detector, other](Index slice) {
    return !intersection(shadow_rows(maps, detector, other, {slice, slice + 1}), rows).empty();
  };
}

}  // namespace

ScanGeometry cropped(ScanGeometry geometry, Range rows, Range columns) {
  const double down = static_cast<double>(rows.first) + middle(rows.size()) - middle(geometry.detector.rows);
  const double across =
      static_cast<double>(columns.first) + middle(columns.size()) - middle(geometry.detector.columns);
  for (View& view : geometry.views) view.center = view.center + across * view.u + down * view.v;
  geometry.detector = {columns.size(), rows.size()};
  return geometry;
}

ScanGeometry resampled(ScanGeometry geometry, Sampling sampling, Detector detector) {
  geometry = cropped(
      std::move(geometry), {0, detector.rows * sampling.rows},
      Range{0, detector.columns * sampling.columns}.shifted(-sampling.first_column * sampling.columns));
  for (View& view : geometry.views) {
    view.u = static_cast<double>(sampling.columns) * view.u;
    view.v = static_cast<double>(sampling.rows) * view.v;
  }
  geometry.detector = detector;
  return geometry;
}

Grid sliced(const Grid& grid, Range slices) {
  const double shift = static_cast<double>(slices.first) + middle(slices.size()) - middle(grid.nz);
  return grid.resized({slices.size(), grid.ny, grid.nx}, grid.origin + shift * grid.height() * kAxisZ);
}

Index first_slice_in(const Grid& outer, const Grid& inner) {
  return std::llround((inner.position({}).z - outer.position({}).z) / outer.height());
}

Grid with_crossed_slices(const Grid& part, const Grid& whole, const ScanGeometry& geometry) {
  const auto is_crossed = crossing_test(part, whole, geometry);
  Range slices = Range{0, part.nz}.shifted(first_slice_in(whole, part));
  while (slices.first > 0 && is_crossed(slices.first - 1)) --slices.first;
  while (slices.end < whole.nz && is_crossed(slices.end)) ++slices.end;
  return sliced(whole, slices);
}

Grid coarsened(const Grid& grid) {
  const double shift = grid.nz > 1 && grid.nz % 2 == 1 ? -grid.height() / 2 : 0;
  return {divide_up(grid.nx, 2), divide_up(grid.ny, 2),        greater<Index>(grid.nz / 2, 1),
          2 * grid.voxel,        grid.origin + shift * kAxisZ, 2 * grid.stated_height};
}

Grid binned(const Grid& grid, Extent factors) {
  const Extent small = binned(grid.extent(), factors);
  return {small.columns,
          small.rows,
          small.planes,
          grid.voxel * static_cast<double>(factors.columns),
          grid.position({middle(small.columns * factors.columns), middle(small.rows * factors.rows),
                         middle(small.planes * factors.planes)}),
          grid.stated_height * static_cast<double>(factors.planes)};
}

Grid padded(const Grid& grid, const ScanGeometry& geometry, Index margin) {
  Grid wide = grid.resized({grid.nz, grid.ny + 2 * margin, grid.nx + 2 * margin}, grid.origin);
  if (separates_in_z(whole_problem(geometry, grid))) return wide;
  const auto is_reached = crossing_test(grid, wide, geometry);
  Index slices = 0;
  while (slices < margin && (is_reached(-1 - slices) || is_reached(grid.nz + slices))) ++slices;
  wide.nz += 2 * slices;
  return wide;
}

}  // namespace strata::internal
