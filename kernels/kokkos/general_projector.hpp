// Joseph forward and voxel-driven back-projection on the CPU, for any geometry.
#pragma once

#include "kernels/common/image_stack.hpp"
#include "kernels/common/operator.hpp"

namespace strata {

class HostGeneralProjector final : public Operator {
 public:
  static std::optional<Offer> offer(const Backend& backend, const Subproblem& part);
  HostGeneralProjector(Backend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  Backend& backend_;
  Subproblem part_;
  std::vector<PixelMap<float>> pixel_maps_;
  std::vector<RayMap<float>> ray_maps_;
  std::array<std::vector<int>, 3> views_by_axis_;
  Buffer<float> staged_;
};

}  // namespace strata
