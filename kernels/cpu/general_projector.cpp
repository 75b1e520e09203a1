#include "kernels/cpu/general_projector.hpp"

#include <algorithm>

#include "kernels/common/projectors/dense_view_store.hpp"
#include "kernels/cpu/bordered_images.hpp"

namespace strata::internal {
namespace {

/// A small volume gets fewer layers in a batch, so that the staged planes take no more memory than a few of
/// its slices.
Index layers_per_batch(const StackShape& stack) { return clamped<Index>(stack.width / 8, 1, 16); }

Index staged_floats(const TileLimits& limits) {
  return largest_stack(limits, [](const StackShape& stack) {
    return lesser(layers_per_batch(stack), stack.layers.size()) * BorderedImages::floats_per_image(stack);
  });
}

/// A run of adjacent outputs at one z.
struct OutputRun {
  const OutputView& output;
  Index z;
  Index line;
  Range points;
};

/// Adds the samples from `planes` to the rays through a run of pixels in one detector row.
STRATA_VECTORISED void add_planes(const BorderedImages& images, Range planes, RayMap<float> map, float row,
                                  float voxel, const OutputRun& target) {
  const auto first = static_cast<int>(target.points.first);
  const auto count = static_cast<int>(target.points.size());
  Run a, a_slope, b, b_slope, step;
  for (int i = 0; i < kRunLength; ++i) {
    const Track<float> track = map(row, static_cast<float>(first + lesser(i, count - 1)));
    a[i] = track.a;
    a_slope[i] = track.a_slope;
    b[i] = track.b;
    b_slope[i] = track.b_slope;
    step[i] = voxel * map.step(track);
  }
  Run sums{};
  for (Index plane = planes.first; plane < planes.end; ++plane) {
    const auto k = static_cast<float>(plane);
    images.add_samples(
        plane, count,
        [&](int i) {
          return Hit<float>{a[i] + k * a_slope[i], b[i] + k * b_slope[i], step[i]};
        },
        sums);
  }
  target.output.add_run(target.z, target.output.offset_of(target.line, first), sums.data(), count);
}

/// Adds the samples from `views` to a run of voxels along x.
STRATA_VECTORISED void add_views(const BorderedImages& images, Range views, const PixelMap<float>* maps,
                                 float z, float y, const OutputRun& target) {
  const auto first = static_cast<int>(target.points.first);
  const auto count = static_cast<int>(target.points.size());
  Run sums{};
  for (Index view = views.first; view < views.end; ++view) {
    images.add_samples(
        view, count, [&, map = maps[view]](int i) { return map(static_cast<float>(first + i), y, z); }, sums);
  }
  target.output.add_run(target.z, target.output.offset_of(target.line, first), sums.data(), count);
}

/// Computes volume += weights * (A^T stack).
void add_stack(const ImageStack& stack, const PixelMap<float>* maps, Index first_slice, Extent extent,
               float* volume, const VoxelWeights& weights, float* staged) {
  const OutputView output = volume_output(volume, extent, weights);
  for_each_piece(stack.layers, layers_per_batch(stack), [&](Range views) {
    if (std::all_of(maps + views.first, maps + views.end, [](const auto& map) { return map.gain == 0; }))
      return;
    const BorderedImages images(stack, views, staged);
    parallel_for(extent.planes * extent.rows, [&](Index line) {
      const Index slice = line / extent.rows;
      const Index y = line % extent.rows;
      for_each_piece({0, extent.columns}, kRunLength, [&](Range xs) {
        add_views(images, views, maps, static_cast<float>(first_slice + slice), static_cast<float>(y),
                  {output, slice, y, xs});
      });
    });
  });
}

class HostViewStore final : public DenseViewStore {
 public:
  HostViewStore(Backend& backend, Extent scan)
      : DenseViewStore(backend, scan),
        staged_(backend, layers_per_batch(stack()) * BorderedImages::floats_per_image(stack())) {}

  void back(const std::vector<PixelMap<float>>& maps, Index first_plane, Extent extent,
            float* volume) override {
    add_stack(stack(), maps.data(), first_plane, extent, volume, {}, staged_.data());
  }

 private:
  Buffer<float> staged_;
};

}  // namespace

Index HostGeneralProjector::workspace_bytes(const TileLimits& limits) {
  return bytes_of<float>(staged_floats(limits));
}

HostGeneralProjector::HostGeneralProjector(Backend& backend, const Subproblem& part, const Tiling& tiling)
    : backend_(backend),
      limits_(limits_of(part, tiling)),
      pixel_maps_(part.pixel_maps()),
      ray_maps_(part.ray_maps()),
      views_by_axis_(
          part, tiling.forward,
          [](const Subproblem& some) {
            return std::array{some.views_driven_by(0), some.views_driven_by(1), some.views_driven_by(2)};
          }),
      staged_(backend, staged_floats(limits_)) {}

void HostGeneralProjector::forward(const Tile& tile, const float* volume, float* scan, Result result) {
  const Extent extent = tile.scan_extent(limits_.columns);
  if (result == Result::replaces) fill(backend_, scan, extent, 0);
  const OutputView output = scan_output(scan, extent);
  const auto voxel = static_cast<float>(limits_.grid.voxel);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int>& views = views_by_axis_.of(tile).at(axis);
    if (views.empty()) continue;
    const ImageStack stack{plane_stack(limits_.grid, tile.slab, axis), volume};
    for_each_piece(stack.layers, layers_per_batch(stack), [&](Range planes) {
      const BorderedImages images(stack, planes, staged_.data());
      // The view varies fastest, because the rays through one row of neighbouring views read nearly the same
      // voxels.
      parallel_for(extent.rows * count_of(views), [&](Index line) {
        const Index row = line / count_of(views);
        const int view = views[line % count_of(views)];
        for_each_piece({0, extent.columns}, kRunLength, [&](Range columns) {
          add_planes(images, planes, ray_maps_[tile.views.first + view],
                     static_cast<float>(tile.rows.first + row), voxel, {output, row, view, columns});
        });
      });
    });
  }
}

void HostGeneralProjector::back(const Tile& tile, const float* scan, float* volume,
                                const VoxelWeights& weights) {
  add_stack({view_stack(tile, limits_.columns), scan}, &pixel_maps_[tile.views.first], tile.slab.first,
            tile.volume_extent(limits_.grid), volume, weights, staged_.data());
}

std::unique_ptr<ViewStore> make_host_view_store(Backend& backend, Extent scan) {
  return std::make_unique<HostViewStore>(backend, scan);
}

}  // namespace strata::internal
