// Parallel beam with the axis along z on tensor cores: half-precision operands, float sums.
#pragma once

#include "kernels/cuda/half_scale.hpp"
#include "kernels/cuda/tensor_kernel.hpp"

namespace strata {

template <class Stages, Pair Which>
class TensorProjector final : public Projector {
 public:
  static constexpr Pair kPair = Which;

  static Fit fit(const CudaBackend* backend, const Subproblem& part);
  static Index workspace_bytes(const TileLimits& limits);
  TensorProjector(CudaBackend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  /// A pass with its tables on the GPU.
  struct Pass {
    Pass(CudaBackend& backend, const SlicewisePass& pass);

    int axis;
    Buffer<SliceLine> lines;
    Buffer<PointRow> point_rows;
    TensorLaunch launch{};  ///< less what changes from call to call
  };

  void run(const Pass& pass, const SlicewiseInput& input, const float* largest_input, const Sink& sink,
           Result result);

  CudaBackend& backend_;
  TileLimits limits_;
  HalfScale scale_;
  SlicewiseLevels levels_;
  ByViews<std::vector<Pass>> forward_;
  ByViews<Pass> back_;
  Buffer<Octet> staged_;
};

}  // namespace strata
