// Parallel beam with the axis along z on the CPU: each interpolation weight serves a vector of levels.
#pragma once

#include "kernels/common/operator.hpp"
#include "kernels/common/slicewise.hpp"

namespace strata {

class HostSlicewiseProjector final : public Operator {
 public:
  static std::optional<Offer> offer(const Backend& backend, const Subproblem& part);
  HostSlicewiseProjector(Backend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  void run(const SlicewisePass& pass, const float* input, const Sink& sink);

  Backend& backend_;
  SlicewisePasses passes_;
  Buffer<float> staged_;
};

}  // namespace strata
