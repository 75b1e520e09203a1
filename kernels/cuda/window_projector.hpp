// The shared-memory projector pair, for any beam whose detector stands upright or nearly so.
#pragma once

#include "kernels/common/operator.hpp"
#include "kernels/cuda/half_scale.hpp"
#include "kernels/cuda/window_kernel.hpp"

namespace strata {

template <Stance Pose>
class WindowProjector final : public Operator {
 public:
  static std::optional<Offer> offer(const CudaBackend& backend, const Subproblem& part);
  WindowProjector(CudaBackend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  struct ForwardPass {
    Buffer<ForwardSource::RowOfRays> rows;
    ForwardSource source;
    StackShape planes;
    WindowTiling tiling;
  };

  CudaBackend& backend_;
  HalfScale scale_;
  std::vector<PixelMap<float>> pixel_maps_;
  BackSource back_source_{};
  StackShape views_;
  WindowTiling back_tiling_{};
  std::vector<ForwardPass> forward_;
  Buffer<std::uint32_t> staged_;
};

}  // namespace strata
