// Convolution of a volume along one axis. See docs/filters.md.
#pragma once

#include "filters/slice_source.hpp"

namespace strata {

struct AxisKernel {
  int axis = 0;  ///< 0, 1, 2 for x, y, z
  std::vector<double> weights;
};

/// Normalised, and cut off at no less than four sigma.
std::vector<double> gaussian_weights(double sigma);

/// The slices of its source that convolved() holds.
Index slices_held(const AxisKernel& kernel, Index slices, Index block);
Slices convolved(Backend& backend, Slices source, const AxisKernel& kernel, Index block);
/// Along x or y, of a volume with zeros around it. The result is wider by `margin` on both sides.
Slices convolved_beyond(Backend& backend, Slices source, const AxisKernel& kernel, Index margin, Index block);

}  // namespace strata
