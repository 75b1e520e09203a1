// How projectors store their results, with the solver's weighting fused in.
#pragma once

#include "kernels/common/site.hpp"

namespace strata {

/// A weight for each voxel of a slab. A run of equal slices is stored once: the whole slab in parallel
/// beam, and most of it in a circular cone beam.
struct VoxelWeights {
  const float* data = nullptr;  ///< null means that every weight is 1
  Index slice_size = 0;
  Range equal_slices;  ///< counted from the slab's first

  STRATA_PORTABLE int stored_slice(Index slice) const {
    const int repeats = greater(static_cast<int>(equal_slices.size()) - 1, 0);
    return static_cast<int>(slice) - clamped(static_cast<int>(slice - equal_slices.first), 0, repeats);
  }

  STRATA_PORTABLE const float* of_slice(Index slice) const { return data + stored_slice(slice) * slice_size; }
  STRATA_PORTABLE float at(Site site) const {
    return data == nullptr ? 1 : of_slice(site.plane)[site.offset - site.plane * slice_size];
  }
};

/// A volume or a scan, addressed by a level (a slice, or a detector row) and an offset for all the rest:
/// a line (y, or a view) and a point along it.
struct Sink {
  float* data = nullptr;
  Index level_stride = 0;
  Index line_stride = 0;
  VoxelWeights weights;

  STRATA_PORTABLE Index offset_of(Index line, Index point) const { return line * line_stride + point; }
  STRATA_PORTABLE float& at(Index level, Index offset) const { return data[level * level_stride + offset]; }

  STRATA_PORTABLE void add(Index level, Index offset, float value) const {
    at(level, offset) += weights.data == nullptr ? value : weights.of_slice(level)[offset] * value;
  }

  /// Adds weighted values at adjacent offsets, on the host.
  void add_run(Index level, Index offset, const float* __restrict values, Index count) const {
    float* __restrict output = &at(level, offset);
    if (weights.data == nullptr) {
      for (Index i = 0; i < count; ++i) output[i] += values[i];
    } else {
      for (Index i = 0; i < count; ++i) output[i] += weights.of_slice(level)[offset + i] * values[i];
    }
  }
};

inline Sink volume_sink(float* data, Extent volume, const VoxelWeights& weights) {
  return {data, volume.plane_size(), volume.columns, weights};
}
inline Sink scan_sink(float* data, Extent scan) { return {data, scan.columns, scan.plane_size(), {}}; }

}  // namespace strata
