// Marks the trace of metal, which is the pixels whose rays pass through it.
#pragma once

#include <cmath>

#include "geometry/view_maps.hpp"
#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

struct MetalVoxel {
  std::int16_t x;
  std::int16_t y;
  std::int16_t z;
  float attenuation;
};

/// Sets the pixels that each voxel covers to 1. It runs over (view, 0, voxel). Several voxels may set the
/// same pixel, which does no harm.
struct MarkTrace {
  const MetalVoxel* voxels;
  const PixelMap<float>* maps;
  Range rows;  ///< of the detector, that `trace` holds
  Index columns;
  float* trace;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    // This takes in the rim of voxels that the metal fills only in part.
    constexpr float kRadius = 1.5F;
    const PixelMap<float>& map = maps[element.plane];
    const auto x = static_cast<float>(voxels[element.column].x);
    const auto y = static_cast<float>(voxels[element.column].y);
    const auto z = static_cast<float>(voxels[element.column].z);
    const Hit<float> hit = map(x, y, z);
    const auto covered = [&](const VoxelForm<float>& form, float middle, Range within) {
      const float per_x = form.along_x - middle * map.depth.along_x;
      const float per_y = form.along_y - middle * map.depth.along_y;
      const float per_z = form.along_z - middle * map.depth.along_z;
      const float reach = greater(
          kRadius * std::sqrt(per_x * per_x + per_y * per_y + per_z * per_z) / map.depth(x, y, z), 0.5F);
      const auto bounded = [&](float place) {
        return static_cast<Index>(
            clamped(std::ceil(place), static_cast<float>(within.first), static_cast<float>(within.end)));
      };
      return Range{bounded(middle - reach), bounded(middle + reach)};
    };
    const Range down = covered(map.row, hit.row, rows);
    if (down.empty()) return;
    const Range across = covered(map.column, hit.column, {0, columns});
    for (Index row = down.first; row < down.end; ++row) {
      float* line = trace + (element.plane * rows.size() + row - rows.first) * columns;
      for (Index column = across.first; column < across.end; ++column) line[column] = 1;
    }
  }
};

}  // namespace strata::internal
