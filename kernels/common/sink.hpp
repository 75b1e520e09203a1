// How projectors store their results, with the solver's weighting fused in.
#pragma once

#include "core/index.hpp"

namespace strata {

/// A weight for each voxel of a slab. A run of equal slices is stored once: the whole slab in parallel
/// beam, and most of it in a circular cone beam.
struct VoxelWeights {
  const float* data = nullptr;  ///< null means that every weight is 1
  Index slice_size = 0;
  Range equal_slices;  ///< counted from the slab's first

  STRATA_PORTABLE Index stored_slice(Index slice) const {
    return slice - clamped<Index>(slice - equal_slices.first, 0, greater<Index>(equal_slices.size() - 1, 0));
  }

  STRATA_PORTABLE const float* of_slice(Index slice) const { return data + stored_slice(slice) * slice_size; }

  STRATA_PORTABLE float at(Index slice, Index within_slice) const {
    if (data == nullptr) return 1;
    const float* weight = of_slice(slice) + within_slice;
#ifdef __CUDA_ARCH__
    return __ldg(weight);  // read-only, so it need not wait for the stores before it
#else
    return *weight;
#endif
  }
};

/// A volume or a scan, addressed by a level (a slice, or a detector row) and an offset for all the rest.
struct Sink {
  float* data = nullptr;
  Index level_stride = 0;
  VoxelWeights weights;

  STRATA_PORTABLE float& at(Index level, Index offset) const { return data[level * level_stride + offset]; }

  /// add() for adjacent offsets, as loops that vectorise.
  void add_run(Index level, Index offset, const float* __restrict values, Index count) const {
    float* __restrict output = &at(level, offset);
    if (weights.data == nullptr) {
      for (Index i = 0; i < count; ++i) output[i] += values[i];
    } else {
      for (Index i = 0; i < count; ++i) output[i] += weights.of_slice(level)[offset + i] * values[i];
    }
  }

  /// A launch adds to each element once at most.
  STRATA_PORTABLE void add(Index level, Index offset, float value) const {
#ifdef __CUDA_ARCH__
    atomicAdd(&at(level, offset),
              weights.at(level, offset) * value);  // the thread need not wait for the old value
#else
    at(level, offset) += weights.at(level, offset) * value;
#endif
  }
};

inline Sink volume_sink(float* data, Extent volume, const VoxelWeights& weights) {
  return {data, volume.plane_size(), weights};
}
inline Sink scan_sink(float* data, Extent scan) { return {data, scan.columns, {}}; }

}  // namespace strata
