// Joseph's transpose on the CPU, for any geometry.
#pragma once

#include "kernels/common/transpose.hpp"

namespace strata {

class HostTranspose {
 public:
  static Index workspace_bytes(const TileLimits& limits);
  HostTranspose(Backend& backend, const Subproblem& part, const Tiling& tiling);

  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights);

 private:
  TileLimits limits_;
  ByViews<std::array<std::vector<DrivenView>, 3>> views_;
  Buffer<float> cells_;
};

}  // namespace strata
