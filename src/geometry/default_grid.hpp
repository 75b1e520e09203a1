// The grid that a scan gets when the user names none.
#pragma once

#include "geometry/geometry.hpp"

namespace strata {

/// The width of a pixel, scaled back to the rotation axis.
double pixel_at_axis(const ScanGeometry& geometry);

/// Where the middle of the detector sees the axis, in the mean.
double height_seen(const ScanGeometry& geometry);

/// The grid of `voxel`-sized voxels, centred on the origin, that covers the scanned field: the detector's
/// size at the axis, widened for an offset-axis scan and lengthened for a helical one.
Grid covering_grid(const ScanGeometry& geometry, double voxel);

}  // namespace strata
