// The solvers' pointwise steps on volumes.
#pragma once

#include "kernels/common/sink.hpp"

namespace strata {

/// The voxels of a piece that lie outside the grid's inscribed cylinder, if that is the mask.
struct Mask {
  Index nx;
  Index ny;
  Index first_row;
  bool circular;

  STRATA_PORTABLE bool hides(Site site) const {
    const Index x = 2 * site.column + 1 - nx;
    const Index y = 2 * (first_row + site.row) + 1 - ny;
    return circular && x * x + y * y > lesser(nx, ny) * lesser(nx, ny);
  }
};

struct Bounds {
  float lowest = -INFINITY;
  float highest = INFINITY;

  bool limit() const { return lowest > -INFINITY || highest < INFINITY; }

  /// A NaN stays, so that it is found.
  STRATA_PORTABLE float operator()(float value) const {
    return value < lowest ? lowest : value > highest ? highest : value;
  }
};

struct KeepLarger {
  float* largest;
  const float* values;

  STRATA_PORTABLE void operator()(Site site) const {
    largest[site.offset] = greater(largest[site.offset], values[site.offset]);
  }
};

/// Turns A^T 1 into lambda C = lambda / (A^T 1) in place, or 0 for a voxel that is unseen or masked.
struct InvertCoverage {
  float* coverage;
  float least_coverage;
  float relaxation;
  Mask mask;

  STRATA_PORTABLE void operator()(Site site) const {
    float& value = coverage[site.offset];
    value = !mask.hides(site) && value > least_coverage ? relaxation / value : 0;
  }
};

/// Clears the masked voxels, and keeps those that are being solved for within bounds.
struct Confine {
  float* volume;
  VoxelWeights weights;
  Bounds bounds;
  Mask mask;

  STRATA_PORTABLE void operator()(Site site) const {
    const float value = volume[site.offset];
    volume[site.offset] = mask.hides(site) ? 0 : weights.at(site) == 0 ? value : bounds(value);
  }
};

/// x += momentum (x - previous), and previous becomes the old x.
struct Extrapolate {
  float* volume;
  float* previous;
  float momentum;

  STRATA_PORTABLE void operator()(Site site) const {
    const float value = volume[site.offset];
    volume[site.offset] = value + momentum * (value - previous[site.offset]);
    previous[site.offset] = value;
  }
};

/// x = max(x, share C u), and u = 0.
struct RaiseTo {
  float* update;
  float* volume;
  VoxelWeights weights;
  float share;

  STRATA_PORTABLE void operator()(Site site) const {
    volume[site.offset] = greater(volume[site.offset], share * weights.at(site) * update[site.offset]);
    update[site.offset] = 0;
  }
};

/// x *= 1 + C u, and u = 0.
struct MultiplyBy {
  float* update;
  float* volume;
  VoxelWeights weights;
  Bounds bounds;

  STRATA_PORTABLE void operator()(Site site) const {
    // A voxel that reached 0 could never recover, and rounding can take it there.
    constexpr float kLeastFactor = 0.01F;
    constexpr float kLeastValue = 1e-30F;
    const float weight = weights.at(site);
    const float value = volume[site.offset] * greater(1 + weight * update[site.offset], kLeastFactor);
    if (weight > 0) volume[site.offset] = bounds(greater(value, kLeastValue));
    update[site.offset] = 0;
  }
};

/// s -= damping x, within the mask. Sums s^2.
struct FinishGradient {
  float* gradient;
  const float* volume;
  float damping;
  Mask mask;

  STRATA_PORTABLE Sums<1> operator()(Site site) const {
    const float value = mask.hides(site) ? 0 : gradient[site.offset] - damping * volume[site.offset];
    gradient[site.offset] = value;
    return {{double{value} * value}};
  }
};

/// p = scale s + kept p, and s = 0. Sums p^2 and x p.
struct TurnDirection {
  float* direction;
  float* gradient;
  const float* volume;
  float scale;
  float kept;

  STRATA_PORTABLE Sums<2> operator()(Site site) const {
    const float value = scale * gradient[site.offset] + kept * direction[site.offset];
    direction[site.offset] = value;
    gradient[site.offset] = 0;
    return {{double{value} * value, double{value} * volume[site.offset]}};
  }
};

struct AddScaled {
  float* volume;
  const float* update;
  float factor;

  STRATA_PORTABLE void operator()(Site site) const { volume[site.offset] += factor * update[site.offset]; }
};

}  // namespace strata
