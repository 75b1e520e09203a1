// Joseph forward and voxel-driven back-projection from layered CUDA arrays, for any geometry.
#pragma once

#include "kernels/common/operator.hpp"
#include "kernels/cuda/layered_array.hpp"

namespace strata {

template <Filtering Mode>
class TextureProjector final : public Operator {
 public:
  static std::optional<Index> workspace(const CudaBackend& backend, const Subproblem& part);
  TextureProjector(CudaBackend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  /// The views that one axis drives, and the volume's planes normal to it.
  struct DrivenViews {
    Buffer<int> views;
    std::unique_ptr<LayeredArray> planes;
  };

  CudaBackend& backend_;
  Range slab_;
  Range rows_;
  float voxel_;
  Buffer<PixelMap<float>> pixel_maps_;
  Buffer<RayMap<float>> ray_maps_;
  LayeredArray view_images_;
  std::vector<DrivenViews> driven_;
};

}  // namespace strata
