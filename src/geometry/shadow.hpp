// Which part of the detector a part of the grid meets.
#pragma once

#include <span>

#include "geometry/view_maps.hpp"

namespace strata {

/// Positions that differ by less than this many pixels are the same position.
inline constexpr double kPositionTolerance = 1e-5;

std::vector<PixelMap<double>> pixel_maps(const ScanGeometry& geometry, const Grid& grid);

/// The rows of one view that either projector links to the slices `slab`; empty if it misses them.
Range shadow_rows(const PixelMap<double>& map, Detector detector, const Grid& grid, Range slab);

/// The smallest range that holds those of all these views.
Range shadow_rows(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid, Range slab);

/// Whether a voxel's column and depth are the same at every z, as on an upright detector.
bool is_upright(const PixelMap<double>& map, const Grid& grid);

/// Slices that every view sees alike, so that they share one image of A^T 1. It may be empty.
Range uniformly_seen_slices(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid);

}  // namespace strata
