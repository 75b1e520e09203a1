// Ordered subsets of a scan's views. They depend on the geometry alone, and so not on the process grid.
#pragma once

#include "geometry/geometry.hpp"

namespace strata {

/// A quarter turn is four sectors of a prime number of steps, so that regular angles fall on no edge of a
/// step.
inline constexpr Index kSectorSteps = 250'007;

/// In whole steps, so that views a quarter turn apart are equal despite rounding.
Index azimuth_within_quarter(Beam beam, const View& view);

/// The views of each of `count` subsets, in the order in which they are to be used. Each is spread evenly
/// over the angles, and lies far from those just before it. Views a quarter turn apart stay together, as the
/// kernels like them, if there are enough such sets.
std::vector<std::vector<Index>> ordered_subsets(const ScanGeometry& geometry, Index count);

}  // namespace strata
