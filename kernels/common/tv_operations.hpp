// The proximal step of total variation, argmin_x |x - z|^2 / (2 C) + strength |D x|, by ascent on its dual p.
// D takes the differences to the next voxel along each axis, where both are being solved for (C > 0).
#pragma once

#include "kernels/common/neighbours.hpp"
#include "kernels/common/voxel_operations.hpp"

namespace strata {

/// x = z - strength C D^T p, within bounds. `output` may be z. `Dual` is Neighbours, on the side before.
template <class Dual = Neighbours>
struct PrimalOfDual {
  float* output;
  const float* start;
  const float* weights;
  Dual dual_x, dual_y, dual_z;
  float strength;
  Bounds bounds;

  STRATA_PORTABLE PrimalOfDual<RowNeighbours> along_row(Index plane, Index row) const {
    return {output,
            start,
            weights,
            dual_x.along_row(plane, row),
            dual_y.along_row(plane, row),
            dual_z.along_row(plane, row),
            strength,
            bounds};
  }

  STRATA_PORTABLE void operator()(Site site) const {
    const Index i = site.column;
    const float outflow = (dual_x.own[i] - dual_x.along_x(i)) + (dual_y.own[i] - dual_y.along_y(i)) +
                          (dual_z.own[i] - dual_z.along_z(i));
    const float weight = weights[site.offset];
    const float value = start[site.offset] + strength * weight * outflow;
    output[site.offset] = weight > 0 ? bounds(value) : value;
  }
};

/// p += step D x, and then |p| <= 1. `Primal` is Neighbours, on the side after.
template <class Primal = Neighbours>
struct AscendDual {
  float* dual_x;
  float* dual_y;
  float* dual_z;
  Primal volume;
  Primal weights;
  float strength;

  STRATA_PORTABLE AscendDual<RowNeighbours> along_row(Index plane, Index row) const {
    return {dual_x, dual_y, dual_z, volume.along_row(plane, row), weights.along_row(plane, row), strength};
  }

  STRATA_PORTABLE void operator()(Site site) const {
    const Index i = site.column;
    const float weight = weights.own[i];
    const float heaviest = greater(weights.along_x(i), greater(weights.along_y(i), weights.along_z(i)));
    // A row of D C D^T sums to at most 6 (C + the next C), and steps of up to twice its inverse converge.
    const float step = weight > 0 ? reciprocal(4 * strength * (weight + heaviest)) : 0;
    const auto ascended = [step, own = volume.own[i]](float dual, float next_weight, float next) {
      return dual + (next_weight > 0 ? step : 0) * (next - own);
    };
    const float x = ascended(dual_x[site.offset], weights.along_x(i), volume.along_x(i));
    const float y = ascended(dual_y[site.offset], weights.along_y(i), volume.along_y(i));
    const float z = ascended(dual_z[site.offset], weights.along_z(i), volume.along_z(i));
    const float shrink = reciprocal(std::sqrt(greater(x * x + y * y + z * z, 1.0F)));
    dual_x[site.offset] = shrink * x;
    dual_y[site.offset] = shrink * y;
    dual_z[site.offset] = shrink * z;
  }
};

}  // namespace strata
