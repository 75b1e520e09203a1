// Joseph forward and voxel-driven back-projection from layered CUDA arrays: for any geometry with float
// texels, and four samples a fetch where views come in quarter turns.
#pragma once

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
class TextureProjector final : public Projector {
 public:
  static constexpr Pair kPair = Pair::fast;

  static Fit fit(const CudaBackend* backend, const Subproblem& part);
  static Index workspace_bytes(const TileLimits& limits);
  TextureProjector(CudaBackend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  using Sets = Buffer<ViewSet<kTurnsOf<Kind>>>;

  /// Maps are those of each set's first turn.
  struct ForwardTables {
    Sets sets;
    Buffer<RayMap<float>> maps;
    std::array<Buffer<int>, 3> driven;  ///< the sets that each axis drives
  };

  struct BackTables {
    Sets sets;
    Buffer<PixelMap<float>> maps;
  };

  /// Null for float texels, which need no scaling.
  const float* find_largest(const float* data, Extent extent) {
    return is_half(Kind) ? scale_.find_largest(data, extent.size()) : nullptr;
  }

  CudaBackend& backend_;
  TileLimits limits_;
  HalfScale scale_;
  ByViews<ForwardTables> forward_;
  ByViews<BackTables> back_;
  LayeredArray view_images_;
  LayeredArray upright_planes_;  ///< normal to x or y
  LayeredArray slices_;
};

}  // namespace strata
