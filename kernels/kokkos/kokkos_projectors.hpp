// Declares the Kokkos back end's projectors. They prepare their tables on the host, and launch the kernels in
// functors/. All work in full precision.
#pragma once

#include "kernels/common/fourier/fourier_projector.hpp"
#include "kernels/kokkos/kokkos_backend.hpp"

namespace strata::internal {

/// Joseph's forward projection and voxel-driven back-projection, for any geometry (kokkos-general).
class KokkosGeneralProjector final : public Projector {
 public:
  static constexpr ProjectorModel kModel = ProjectorModel::fast;

  static Fit fit(const Backend* /*backend*/, const Subproblem& /*part*/) { return Fit::good; }
  static Index workspace_bytes(const TileLimits& limits);
  KokkosGeneralProjector(KokkosBackend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  /// Stages `stack` a batch at a time, and calls `visit(images, layers)` for each batch.
  template <class Visit>
  void for_each_batch(const ImageStack& stack, Visit visit);

  KokkosBackend& backend_;
  TileLimits limits_;
  std::array<bool, 3> has_upright_rays_;  ///< for the views of each driving axis
  bool has_upright_pixels_ = false;
  Buffer<RayMap<float>> ray_maps_;
  Buffer<PixelMap<float>> pixel_maps_;
  ByViews<std::array<Buffer<int>, 3>> views_by_axis_;
  Buffer<Quad> staged_;
};

/// The back-projection of kokkos-matched.
class KokkosTranspose {
 public:
  static Index workspace_bytes(const TileLimits& limits);
  KokkosTranspose(KokkosBackend& backend, const Subproblem& part, const Tiling& tiling);

  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights);

 private:
  KokkosBackend& backend_;
  TileLimits limits_;
  std::array<bool, 3> has_upright_rays_;  ///< for the views of each driving axis
  ByViews<std::array<Buffer<DrivenView>, 3>> views_;
  Buffer<float> weighted_;
};

/// `Model` for a parallel beam whose rotation axis is z (kokkos-slicewise and kokkos-slicewise-matched).
template <ProjectorModel Model>
class KokkosSlicewiseProjector final : public Projector {
 public:
  static constexpr ProjectorModel kModel = Model;

  static Fit fit(const Backend* /*backend*/, const Subproblem& part) {
    return is_slicewise(part, Model) ? Fit::good : Fit::none;
  }
  static Index workspace_bytes(const TileLimits& limits);
  KokkosSlicewiseProjector(KokkosBackend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  /// The rays of one forward pass.
  struct PointRows {
    int axis;
    Buffer<PointRow> rows;
  };

  template <bool Sharpened>
  void apply(const SlicewiseInput& input, const SliceLine* lines, const Buffer<PointRow>& point_rows,
             Index points_per_row, const OutputView& output);

  KokkosBackend& backend_;
  TileLimits limits_;
  ZInterpolation z_interpolation_;
  Buffer<SliceLine> planes_;
  ByViews<std::vector<PointRows>> rays_;
  Buffer<SliceLine> views_;
  Buffer<PointRow> voxels_;
  Buffer<FourZ> staged_;
};

/// If `backend` is null, the result can be used only for planning.
FourierSupport kokkos_fourier_support(KokkosBackend* backend, KernelSpeed speed);

}  // namespace strata::internal
