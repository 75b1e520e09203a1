// The transpose of Joseph's method, for any geometry: each ray spreads its value over the four voxels around
// the place where it crosses each plane. Kernels take a patch of some planes at a time.
#pragma once

#include "kernels/common/image_stack.hpp"
#include "kernels/common/projector.hpp"

namespace strata {

/// Voxels of the whole grid, along a driving axis and within its planes.
struct PlanePatch {
  Range planes;
  Range a;
  Range b;
};

inline PlanePatch planes_of(const Grid& grid, Range slab, int axis) {
  return {grid.held(slab, axis), grid.held(slab, axis_a(axis)), grid.held(slab, axis_b(axis))};
}

struct DrivenView {
  RayMap<float> rays;
  PixelMap<float> pixels;
  int view;
};

inline std::vector<DrivenView> driven_views(const Subproblem& part, int axis) {
  const auto rays = part.ray_maps();
  const auto pixels = part.pixel_maps();
  std::vector<DrivenView> driven;
  for (const int view : part.views_driven_by(axis)) driven.push_back({rays[view], pixels[view], view});
  return driven;
}

struct PixelBox {
  Range rows;
  Range columns;
};

/// Where the rays lie that pass within a voxel of `patch`.
STRATA_PORTABLE Footprint footprint_of(const DrivenView& view, const PlanePatch& patch) {
  Footprint footprint;
  for (int corner = 0; corner < 8; ++corner) {
    const auto k = static_cast<float>(corner < 4 ? patch.planes.first : patch.planes.end - 1);
    const auto a = static_cast<float>(corner % 2 == 0 ? patch.a.first - 1 : patch.a.end);
    const auto b = static_cast<float>(corner % 4 < 2 ? patch.b.first - 1 : patch.b.end);
    const int axis = view.rays.axis;
    footprint.include(view.pixels(axis == 0 ? k : a, axis == 0 ? a : axis == 1 ? k : b, axis == 2 ? k : b));
  }
  return footprint;
}

/// The pixels of `views` within a footprint.
STRATA_PORTABLE PixelBox pixels_within(const Footprint& footprint, const StackShape& views) {
  const auto between = [](float low, float high, Range held) {
    constexpr float kRoundingMargin = 0.01F;
    const auto index = [&](float at) {
      return static_cast<Index>(
          clamped(std::ceil(at), static_cast<float>(held.first), static_cast<float>(held.end)));
    };
    return Range{index(low - kRoundingMargin), index(high + kRoundingMargin)};
  };
  return {between(footprint.top, footprint.bottom, views.rows),
          between(footprint.left, footprint.right, {0, views.width})};
}

/// The forward half of one projector, with a class that has only back() and workspace_bytes().
template <class Forward, class Transpose>
class MatchedProjector final : public Projector {
 public:
  static constexpr Pair kPair = Pair::matched;

  static Fit fit(const Backend* /*backend*/, const Subproblem& /*part*/) { return Fit::good; }

  static Index workspace_bytes(const TileLimits& limits) {
    TileLimits forward_only = limits;
    forward_only.back = {};
    return Forward::workspace_bytes(forward_only) + Transpose::workspace_bytes(limits);
  }

  template <class OwnBackend>
  MatchedProjector(OwnBackend& backend, const Subproblem& part, const Tiling& tiling)
      : forward_(backend, part, {tiling.forward, {}}), transpose_(backend, part, tiling) {}

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override {
    forward_.forward(tile, volume, scan, result);
  }

  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override {
    transpose_.back(tile, scan, volume, weights);
  }

 private:
  Forward forward_;
  Transpose transpose_;
};

/// A tile's volume, addressed as the planes of an axis.
struct PlaneSink {
  Sink sink;
  Index first_slice;
  int axis;

  STRATA_PORTABLE void add(Index plane, Index a, Index b, float value) const {
    sink.add((axis == 2 ? plane : b) - first_slice,
             sink.offset_of(axis == 0   ? a
                            : axis == 1 ? plane
                                        : b,
                            axis == 0 ? plane : a),
             value);
  }
};

}  // namespace strata
