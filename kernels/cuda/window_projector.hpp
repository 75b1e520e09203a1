// The shared-memory projector pair, for any beam whose detector stands upright or nearly so.
#pragma once

#include "kernels/cuda/half_scale.hpp"
#include "kernels/cuda/window_plan.hpp"

namespace strata {

template <Stance Pose>
class WindowProjector final : public Projector {
 public:
  static constexpr Pair kPair = Pair::fast;

  static Fit fit(const CudaBackend* backend, const Subproblem& part);
  static Index workspace_bytes(const TileLimits& limits);
  WindowProjector(CudaBackend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  struct ForwardPass {
    int axis;
    Buffer<ForwardSource::RowOfRays> rows;
    WindowTiling tiling;
  };

  CudaBackend& backend_;
  TileLimits limits_;
  HalfScale scale_;
  ByViews<std::vector<ForwardPass>> forward_;
  ByViews<BackWindows> back_;
  Buffer<std::uint32_t> staged_;
};

}  // namespace strata
