// The pointwise steps of SIRT.
#pragma once

#include <cstdint>

#include "kernels/common/ray_length.hpp"
#include "kernels/common/sink.hpp"
#include "kernels/common/site.hpp"

namespace strata {

/// Turns A x into R (b - A x) in place, with R = 1 / (A 1), and sums (b - A x)^2.
struct WeighResidual {
  /// Rays that pass through less of the grid than this, in voxels, get weight 0 and are not summed.
  static constexpr float kShortestRay = 0.05F;

  float* projection;
  const float* measured;
  const RayMap<float>* ray_maps;
  Grid grid;
  Index first_row;
  const std::uint8_t* owned_rows;  ///< [view][row]; the others are left alone
  Index owned_pitch;

  struct Row {
    float* projection;
    const float* measured;
    RayMap<float> map;
    Box box;
    float row;
    float voxel;
    bool owned;

    STRATA_PORTABLE Sums<1> operator()(Site site) const {
      if (!owned) return {};
      const float residual = measured[site.offset] - projection[site.offset];
      const float length = ray_length(map(row, static_cast<float>(static_cast<int>(site.column))), box);
      const bool meets_grid = length > kShortestRay;
      projection[site.offset] = meets_grid ? residual * reciprocal(length * voxel) : 0;
      const double counted = meets_grid ? residual : 0;
      return {{counted * counted}};
    }
  };

  STRATA_PORTABLE Row along_row(Index view, Index row) const {
    return {projection,
            measured,
            ray_maps[view],
            Box(grid, ray_maps[view].axis),
            static_cast<float>(first_row + row),
            static_cast<float>(grid.voxel),
            owned_rows[view * owned_pitch + row] != 0};
  }
};

/// Turns A^T 1 into lambda C = lambda / (A^T 1) in place, or 0 for a voxel that is unseen or masked.
struct InvertCoverage {
  float* coverage;
  float least_coverage;
  float relaxation;
  Grid grid;
  Index first_row;
  bool circular_mask;

  STRATA_PORTABLE void operator()(Site site) const {
    const double x = static_cast<double>(site.column) - middle(grid.nx);
    const double y = static_cast<double>(first_row + site.row) - middle(grid.ny);
    const double radius = static_cast<double>(lesser(grid.nx, grid.ny)) / 2;
    const bool masked = circular_mask && x * x + y * y > radius * radius;
    float& value = coverage[site.offset];
    value = !masked && value > least_coverage ? relaxation / value : 0;
  }
};

/// Keeps the voxels that are being solved for within bounds.
struct ApplyBounds {
  float* volume;
  VoxelWeights weights;
  float lowest;
  float highest;

  STRATA_PORTABLE void operator()(Site site) const {
    if (weights.at(site) == 0) return;
    volume[site.offset] = clamped(volume[site.offset], lowest, highest);
  }
};

}  // namespace strata
