// The pointwise parts of an MLEM step (solvers/mlem.hpp). Here x is the volume, b the measured scan, w the
// ray weights, C the voxel weights, and u the back-projected update.
#pragma once

#include "kernels/common/operations/constraint_operations.hpp"
#include "kernels/common/operations/weighted_rays.hpp"

namespace strata::internal {

/// Replaces the projection A x by w (max(b, 0) / (A x) - 1). Returns the sum of (b - A x)^2.
struct WeighRatio {
  float* projection;
  const float* measured;
  Extent extent;
  /// If the model rings, A x swings about 0 in the air. The term is then w (max(b, 0) - A x) / max(A x,
  /// floor), which has the same solution. The floor is a share of the root mean square of b in the detector
  /// row.
  bool has_floor;
  float floor = 0;

  STRATA_PORTABLE WeighRatio along_row(Index view, Index row) const {
    constexpr double kFloorShare = 0.1;
    double squares = 0;
    const float* values = measured + extent.offset(view, row, 0);
    for (Index column = 0; has_floor && column < extent.columns; ++column)
      squares += static_cast<double>(values[column]) * values[column];
    return {projection, measured, extent, has_floor,
            static_cast<float>(kFloorShare * std::sqrt(squares / static_cast<double>(extent.columns)))};
  }

  STRATA_PORTABLE Sums<1> operator()(const WeightedRay& ray) const {
    // For a noisy ray through empty voxels the ratio is unbounded, and would swamp all other values in half
    // precision.
    constexpr float kLargestRatio = 100;
    const float seen = measured[ray.element.offset];
    const float projected = projection[ray.element.offset];
    const float raised = floor > 0 ? greater(floor - projected, 0.0F) : 0;
    const float above = greater(seen, 0.0F) + raised;
    const float below = projected + raised;
    const float ratio = above <= 0 ? 0 : above < kLargestRatio * below ? above / below : kLargestRatio;
    projection[ray.element.offset] = ray.weight * (ratio - 1);
    return {{ray.square(seen - projected)}};
  }
};

/// Computes x = max(x, share C u), and then clears u.
struct RaiseTo {
  float* update;
  float* volume;
  VoxelWeights weights;
  float share;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    volume[element.offset] =
        greater(volume[element.offset], share * weights.at(element) * update[element.offset]);
    update[element.offset] = 0;
  }
};

/// Computes x *= 1 + C u within the bounds, and then clears u.
struct MultiplyBy {
  float* update;
  float* volume;
  VoxelWeights weights;
  Bounds bounds;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    // A voxel that reached 0 could never recover, and rounding can take it there.
    constexpr float kLeastFactor = 0.01F;
    constexpr float kLeastValue = 1e-30F;
    const float weight = weights.at(element);
    const float value = volume[element.offset] * greater(1 + weight * update[element.offset], kLeastFactor);
    if (weight > 0) volume[element.offset] = bounds(greater(value, kLeastValue));
    update[element.offset] = 0;
  }
};

}  // namespace strata::internal
