// Joseph's transpose on the GPU, for any geometry.
#pragma once

#include "kernels/common/transpose.hpp"
#include "kernels/cuda/half_scale.hpp"

namespace strata {

class CudaTranspose {
 public:
  static Index workspace_bytes(const TileLimits& limits) { return bytes_of<DrivenView>(limits.views); }
  CudaTranspose(CudaBackend& backend, const Subproblem& part, const Tiling& tiling);

  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights);

 private:
  /// The views that one axis drives, with what bounds the sum in a voxel.
  struct Pass {
    Buffer<DrivenView> views;
    float most_rays = 1;  ///< of one view, that reach one voxel
    float longest_step = 1;
  };

  Pass pass_of(const Subproblem& part, int axis);

  CudaBackend& backend_;
  Grid grid_;
  Index columns_;
  HalfScale scale_;
  ByViews<std::array<Pass, 3>> passes_;
};

}  // namespace strata
