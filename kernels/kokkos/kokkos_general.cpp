// Implements the Kokkos back end's projectors for any geometry, and its store of views.
#include <algorithm>

#include "kernels/common/projectors/dense_view_store.hpp"
#include "kernels/kokkos/kokkos_projectors.hpp"

namespace strata::internal {
namespace {

/// Each batch reads and writes the output once, so it should have many layers. A staged layer takes four
/// times the memory of its image, so a small stack gets fewer, and a batch stays within 2^25 quads.
Index quad_layers_per_batch(const StackShape& stack) {
  const Index fitting = (Index{1} << 25) / QuadImages::extent_for(stack, 1).size();
  return clamped<Index>(lesser(stack.width / 8, fitting), 1, 64);
}

Index staged_quads(const TileLimits& limits) {
  return largest_stack(limits, [](const StackShape& stack) {
    return QuadImages::extent_for(stack, lesser(quad_layers_per_batch(stack), stack.layers.size())).size();
  });
}

/// The transpose stages plain floats, of which four times as many fit. Beyond 64 views, the rows that they
/// share with a few slices would not stay in the cache.
Index weighted_views_per_batch(const StackShape& views) {
  return lesser<Index>(lesser(4 * quad_layers_per_batch(views), views.layers.size()), 64);
}

Index weighted_floats(const TileLimits& limits) {
  const StackShape views = view_stack(limits);
  return weighted_views_per_batch(views) * views.layer_stride;
}

/// For the views of each driving axis.
std::array<bool, 3> axes_with_upright_rays(const Subproblem& part) {
  std::array upright{true, true, true};
  for (const RayMap<float>& map : part.ray_maps()) upright.at(map.axis) &= is_upright(map);
  return upright;
}

class KokkosViewStore final : public DenseViewStore {
 public:
  KokkosViewStore(KokkosBackend& backend, Extent scan)
      : DenseViewStore(backend, scan), backend_(backend), maps_(backend, scan.planes) {}

  void back(const std::vector<PixelMap<float>>& maps, Index first_plane, Extent extent,
            float* volume) override {
    backend_.copy(maps_.data(), maps.data(), maps_.size());
    backend_.run_kernel(SumOverStoredViews{stack(), maps_.data(), first_plane, volume}, extent);
  }

 private:
  KokkosBackend& backend_;
  Buffer<PixelMap<float>> maps_;
};

}  // namespace

Index KokkosGeneralProjector::workspace_bytes(const TileLimits& limits) {
  return bytes_of<Quad>(staged_quads(limits)) + bytes_of<RayMap<float>>(limits.views) +
         bytes_of<PixelMap<float>>(limits.views) + bytes_of<int>(limits.views);
}

KokkosGeneralProjector::KokkosGeneralProjector(KokkosBackend& backend, const Subproblem& part,
                                               const Tiling& tiling)
    : backend_(backend),
      limits_(limits_of(part, tiling)),
      has_upright_rays_(axes_with_upright_rays(part)),
      ray_maps_(backend, part.ray_maps()),
      views_by_axis_(part, tiling.forward,
                     [&](const Subproblem& some) {
                       const auto of = [&](int axis) { return Buffer(backend, some.views_driven_by(axis)); };
                       return std::array{of(0), of(1), of(2)};
                     }),
      staged_(backend, staged_quads(limits_)) {
  const std::vector<PixelMap<float>> pixels = part.pixel_maps();
  has_upright_pixels_ = std::ranges::all_of(pixels, [](const auto& map) { return is_upright(map); });
  pixel_maps_ = {backend, pixels};
}

template <class Visit>
void KokkosGeneralProjector::for_each_batch(const ImageStack& stack, Visit visit) {
  const Index fitting = staged_.size() / QuadImages::extent_for(stack, 1).size();
  for_each_piece(stack.layers, lesser(quad_layers_per_batch(stack), fitting), [&](Range layers) {
    backend_.run_kernel(StageQuads{stack, layers.first, staged_.data()},
                        QuadImages::extent_for(stack, layers.size()));
    visit(QuadImages(stack, layers, staged_.data()), layers);
  });
}

void KokkosGeneralProjector::forward(const Tile& tile, const float* volume, float* scan, Result result) {
  const Extent extent = tile.scan_extent(limits_.columns);
  if (result == Result::replaces) fill(backend_, scan, extent, 0);
  for (int axis = 0; axis < 3; ++axis) {
    const Buffer<int>& views = views_by_axis_.of(tile).at(axis);
    if (views.size() == 0) continue;
    const ImageStack stack{plane_stack(limits_.grid, tile.slab, axis), volume};
    for_each_batch(stack, [&](const QuadImages& images, Range planes) {
      const RaySums sums{images,
                         stack,
                         planes,
                         ray_maps_.data() + tile.views.first,
                         views.data(),
                         tile.rows,
                         static_cast<float>(limits_.grid.voxel),
                         scan_output(scan, extent)};
      backend_.run_kernel(
          has_upright_rays_.at(axis) ? Kernel(SumAlongRays<true>{sums}) : Kernel(SumAlongRays<false>{sums}),
          {divide_up(extent.rows, kZRun), views.size(), extent.columns});
    });
  }
}

void KokkosGeneralProjector::back(const Tile& tile, const float* scan, float* volume,
                                  const VoxelWeights& weights) {
  const Extent extent = tile.volume_extent(limits_.grid);
  for_each_batch({view_stack(tile, limits_.columns), scan}, [&](const QuadImages& images, Range views) {
    const VoxelSums sums{images, views, pixel_maps_.data() + tile.views.first, tile.slab,
                         volume_output(volume, extent, weights)};
    backend_.run_kernel(
        has_upright_pixels_ ? Kernel(SumOverViews<true>{sums}) : Kernel(SumOverViews<false>{sums}),
        {divide_up(extent.planes, kZRun), extent.rows, extent.columns});
  });
}

Index KokkosTranspose::workspace_bytes(const TileLimits& limits) {
  return bytes_of<DrivenView>(limits.views) + bytes_of<float>(weighted_floats(limits));
}

KokkosTranspose::KokkosTranspose(KokkosBackend& backend, const Subproblem& part, const Tiling& tiling)
    : backend_(backend),
      limits_(limits_of(part, tiling)),
      has_upright_rays_(axes_with_upright_rays(part)),
      views_(part, tiling.back,
             [&](const Subproblem& some) {
               const auto of = [&](int axis) { return Buffer(backend, driven_views(some, axis)); };
               return std::array{of(0), of(1), of(2)};
             }),
      weighted_(backend, weighted_floats(limits_)) {}

void KokkosTranspose::back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) {
  const ImageStack stack{view_stack(tile, limits_.columns), scan};
  const Index views_at_once = weighted_views_per_batch(view_stack(limits_));
  for (int axis = 0; axis < 3; ++axis) {
    const Buffer<DrivenView>& views = views_.of(tile).at(axis);
    const PlanePatch whole = planes_of(limits_.grid, tile.slab, axis);
    const PlaneOutput output{volume_output(volume, tile.volume_extent(limits_.grid), weights),
                             tile.slab.first, axis};
    for_each_piece({0, views.size()}, views_at_once, [&](Range some) {
      const DrivenView* batch = views.data() + some.first;
      backend_.run_kernel(WeighByStep{stack, batch, weighted_.data()},
                          {some.size(), tile.rows.size(), limits_.columns});
      const CrossingSums sums{stack, weighted_.data(),
                              batch, static_cast<int>(some.size()),
                              whole, static_cast<float>(limits_.grid.voxel),
                              output};
      backend_.run_kernel(has_upright_rays_.at(axis) ? Kernel(SumCrossingRays<true>{sums})
                                                     : Kernel(SumCrossingRays<false>{sums}),
                          {divide_up(whole.b.size(), kZRun), whole.planes.size(), whole.a.size()});
    });
  }
}

std::unique_ptr<ViewStore> KokkosBackend::make_view_store(Extent scan, bool /*exact*/) {
  return std::make_unique<KokkosViewStore>(*this, scan);
}

}  // namespace strata::internal
