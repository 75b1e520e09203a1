// Joseph forward and voxel-driven back-projection from layered CUDA arrays: for any geometry with float
// texels, and four samples a fetch where views come in quarter turns.
#pragma once

#include "kernels/common/operator.hpp"
#include "kernels/cuda/half_scale.hpp"
#include "kernels/cuda/layered_array.hpp"

namespace strata {

/// The views that one fetch serves; -1 where there is none.
template <int Turns>
struct ViewSet {
  int views[Turns];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

template <Texels Kind>
inline constexpr int kTurnsOf = Kind == Texels::quarter_turns ? 4 : 1;

template <Texels Kind>
class TextureProjector final : public Operator {
 public:
  static std::optional<Offer> offer(const CudaBackend& backend, const Subproblem& part);
  TextureProjector(CudaBackend& backend, const Subproblem& part);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  /// The sets that one axis drives, and the volume's planes normal to it.
  struct DrivenSets {
    Buffer<int> sets;
    std::unique_ptr<LayeredArray> planes;
  };

  /// Null for float texels, which need no scaling.
  const float* find_largest(const Field& field) {
    return Kind == Texels::quarter_turns ? scale_.find_largest(field) : nullptr;
  }

  CudaBackend& backend_;
  HalfScale scale_;
  Range slab_;
  Range rows_;
  float voxel_;
  Buffer<ViewSet<kTurnsOf<Kind>>> sets_;
  Buffer<PixelMap<float>> pixel_maps_;  ///< of each set's first turn
  Buffer<RayMap<float>> ray_maps_;
  std::unique_ptr<LayeredArray> view_images_;
  std::vector<DrivenSets> driven_;
};

}  // namespace strata
