// Computes the voxel weights C, which are the step sizes of the ordered-subset solvers, and applies those
// solvers' momentum (solvers/subset_solver.hpp).
#pragma once

#include "kernels/common/operations/constraint_operations.hpp"
#include "kernels/common/operations/weighted_rays.hpp"

namespace strata::internal {

/// Writes each ray's weight w, or w (A 1) with `times_length`. The back-projection of w bounds the step size
/// of SIRT, and that of w (A 1) bounds the step size of least squares.
struct FillRayWeights {
  /// Rays that were not measured count too. That only shortens some steps, and keeps the slices' weights
  /// alike.
  static constexpr bool kCountsUnmeasured = true;

  float* output;
  Measurements measured;
  bool times_length;

  STRATA_PORTABLE Sums<1> operator()(const WeightedRay& ray) const {
    output[ray.element.offset] = measured.weight(ray) * (times_length ? ray.length : 1);
    return {};
  }
};

struct KeepLarger {
  float* largest;
  const float* values;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    largest[element.offset] = greater(largest[element.offset], values[element.offset]);
  }
};

/// Replaces the coverage, which is the back-projection of FillRayWeights, by relaxation / coverage. A voxel
/// that is masked, or whose coverage is at most `least_coverage`, gets 0.
struct InvertCoverage {
  float* coverage;
  float least_coverage;
  float relaxation;
  Mask mask;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    float& value = coverage[element.offset];
    value = !mask.hides(element) && value > least_coverage ? relaxation / value : 0;
  }
};

/// Computes x += momentum (x - previous), and stores the old x in `previous`.
struct Extrapolate {
  float* volume;
  float* previous;
  float momentum;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const float value = volume[element.offset];
    volume[element.offset] = value + momentum * (value - previous[element.offset]);
    previous[element.offset] = value;
  }
};

}  // namespace strata::internal
