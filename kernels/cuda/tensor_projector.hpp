// Parallel beam with the axis along z on tensor cores: half-precision operands, float sums.
#pragma once

#include "kernels/common/operator.hpp"
#include "kernels/cuda/half_scale.hpp"
#include "kernels/cuda/tensor_kernel.hpp"

namespace strata {

template <class Stages>
class TensorProjector final : public Operator {
 public:
  static std::optional<Offer> offer(const CudaBackend& backend, const Subproblem& part);
  TensorProjector(CudaBackend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  /// A pass with its tables on the GPU.
  struct Pass {
    Pass() = default;
    Pass(CudaBackend& backend, const SlicewisePass& pass);

    Buffer<SliceLine> lines;
    Buffer<PointRow> point_rows;
    TensorLaunch launch{};  ///< for all levels, less what changes from call to call
  };

  void run(const Pass& pass, const Field& input, const float* largest_input, const Sink& sink,
           bool accumulates);

  CudaBackend& backend_;
  HalfScale scale_;
  std::vector<Pass> forward_;
  Pass back_;
  Buffer<Octet> staged_;
};

}  // namespace strata
