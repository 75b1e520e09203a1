// Computes the shadow of a slab of slices: the range of detector rows that its voxels project onto, and so
// the only rows that are needed to project that slab forward or back.
//
// A slab is a box, so its projection lies within that of its eight corners. Interpolation reaches one voxel
// further in forward projection and one pixel further in back-projection. With row(p) the detector row onto
// which the point p projects, the shadow is therefore the rows r with low < r < high, where low and high are
// the extremes of
//
//   row(p)       for the corners p of the slab widened by one voxel, and
//   row(p) +- 1  for the centres p of the slab's corner voxels.
#pragma once

#include <span>

#include "geometry/view_maps.hpp"

namespace strata::internal {

/// Positions that differ by less than this many pixels are the same position.
inline constexpr double kPositionTolerance = 1e-5;

std::vector<PixelMap<double>> pixel_maps(const ScanGeometry& geometry, const Grid& grid);

/// The rows of one view that forward or back-projection links to the slices `slab`. The range is empty if the
/// slab's projection misses the detector.
Range shadow_rows(const PixelMap<double>& map, Detector detector, const Grid& grid, Range slab);

/// The smallest range of rows that holds the slab's shadow in all of these views.
Range shadow_rows(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid, Range slab);

/// The same for the whole grid, in all views of a scan.
Range shadow_rows(const ScanGeometry& geometry, const Grid& grid);

/// Whether a voxel's column and depth are the same at every z, as on an upright detector.
bool is_upright(const PixelMap<double>& map, const Grid& grid);

/// The slices on which the back-projection of ones, A^T 1, is the same, so that they can share one copy of
/// it. Every view sees these slices alike, wholly within the detector's rows. The range may be empty, as it
/// is if any view is not upright.
Range uniformly_seen_slices(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid);

}  // namespace strata::internal
