// The proximal step of total variation, argmin_x |x - z|^2 / (2 C) + strength |D x|, by ascent on its dual p.
// D takes the differences to the next voxel along each axis, where both are being solved for (C > 0).
#pragma once

#include "kernels/common/neighbours.hpp"
#include "kernels/common/voxel_operations.hpp"

namespace strata {

/// x = z - strength C D^T p, within bounds. `output` may be z.
struct PrimalOfDual {
  float* output;
  const float* start;
  const float* weights;
  Neighbours dual_x, dual_y, dual_z;
  float strength;
  Bounds bounds;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto outflow = [&](const Neighbours& dual, int axis) {
      return dual.values[site.offset] - dual.next_to<Side::before>(site, axis);
    };
    const float weight = weights[site.offset];
    const float value = start[site.offset] +
                        strength * weight * (outflow(dual_x, 0) + outflow(dual_y, 1) + outflow(dual_z, 2));
    output[site.offset] = weight > 0 ? bounds(value) : value;
  }
};

/// p += step D x, and then |p| <= 1.
struct AscendDual {
  float* dual_x;
  float* dual_y;
  float* dual_z;
  Neighbours volume;
  Neighbours weights;
  float strength;

  STRATA_PORTABLE void operator()(Site site) const {
    const float weight = weights.values[site.offset];
    float heaviest = 0;
    const auto difference = [&](int axis) {
      const float next = weights.next_to<Side::after>(site, axis);
      heaviest = greater(heaviest, next);
      return weight > 0 && next > 0 ? volume.next_to<Side::after>(site, axis) - volume.values[site.offset]
                                    : 0;
    };
    const float dx = difference(0);
    const float dy = difference(1);
    const float dz = difference(2);
    // A row of D C D^T sums to at most 6 (C + the next C), and steps of up to twice its inverse converge.
    const float step = weight > 0 ? reciprocal(4 * strength * (weight + heaviest)) : 0;
    const float x = dual_x[site.offset] + step * dx;
    const float y = dual_y[site.offset] + step * dy;
    const float z = dual_z[site.offset] + step * dz;
    const float shrink = reciprocal(std::sqrt(greater(x * x + y * y + z * z, 1.0F)));
    dual_x[site.offset] = shrink * x;
    dual_y[site.offset] = shrink * y;
    dual_z[site.offset] = shrink * z;
  }
};

}  // namespace strata
