// Pairs of images whose rays run opposite ways, so that each is the other mirrored about the axis.
#pragma once

#include "formats/scan.hpp"
#include "kernels/common/backend.hpp"

namespace strata {

/// Pixels that the scan has no opposite ray for are NaN.
struct MirrorPairs {
  Extent extent;  ///< with no planes if there are no such rays at all
  std::array<std::vector<float>, 2> sides;
  double first_row = 0;  ///< of the scan, and the same for the step between rows
  Index row_step = 1;
  bool full_turn = false;
  double blur = 0;  ///< pixels: how far a feature may be out, where no view is quite opposite
};

/// What the rays' directions follow from.
struct Fan {
  std::vector<double> angles;  ///< degrees
  double pixel_angle = 0;      ///< pixel / sdd; 0 for parallel beam
};

/// From `rows`, binned, and at most `most_views`. Cone-beam rays are sorted into parallel
/// ones, which is exact in the orbit's plane.
MirrorPairs opposite_views(const Scan& scan, Values values, const Fan& fan, Range rows, Index most_views,
                           Index spare_bytes, Backend& backend);

}  // namespace strata
