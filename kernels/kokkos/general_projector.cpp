#include "kernels/kokkos/general_projector.hpp"

#include "kernels/kokkos/bordered_images.hpp"

namespace strata {
namespace {

constexpr Index kLayersPerBatch = 16;
constexpr int kRun = 64;  // adjacent outputs that are summed together
using Run = std::array<float, kRun>;

Index staged_floats(const Subproblem& part) {
  const auto floats = [](const StackShape& stack) {
    return lesser(kLayersPerBatch, stack.layers.size()) * BorderedImages::floats_per_image(stack);
  };
  Index most = floats(view_stack(part));
  for (int axis = 0; axis < 3; ++axis) {
    if (!part.views_driven_by(axis).empty()) most = greater(most, floats(plane_stack(part, axis)));
  }
  return most;
}

/// What `planes` add to the rays through `count` pixels of a row, in voxel lengths.
STRATA_VECTORISED Run sum_planes(const BorderedImages& staged, Range planes, const RayMap<float>& map,
                                 float row, int first_column, int count) {
  const BorderedImages images = staged;
  Run a, a_slope, b, b_slope, step;
  for (int i = 0; i < count; ++i) {
    const Track<float> track = map(row, static_cast<float>(first_column + i));
    a[i] = track.a;
    a_slope[i] = track.a_slope;
    b[i] = track.b;
    b_slope[i] = track.b_slope;
    step[i] = track.step();
  }
  Run sums{};
  for (Index plane = planes.first; plane < planes.end; ++plane) {
    const auto k = static_cast<float>(plane);
    if (images.misses(b[0] + k * b_slope[0], b[count - 1] + k * b_slope[count - 1])) continue;
    const float* image = images.image(plane);
    for (int i = 0; i < count; ++i)
      sums[i] += images.interpolate(image, b[i] + k * b_slope[i], a[i] + k * a_slope[i]);
  }
  for (int i = 0; i < count; ++i) sums[i] *= step[i];
  return sums;
}

/// What `views` add to `count` voxels along x.
STRATA_VECTORISED Run sum_views(const BorderedImages& staged, Range views, const PixelMap<float>* maps,
                                float z, float y, int first_x, int count) {
  const BorderedImages images = staged;
  Run sums{};
  for (Index view = views.first; view < views.end; ++view) {
    const PixelMap<float> map = maps[view];
    const auto hit = [&](int i) { return map(static_cast<float>(first_x + i), y, z); };
    if (images.misses(hit(0).row, hit(count - 1).row)) continue;
    const float* image = images.image(view);
    for (int i = 0; i < count; ++i)
      sums[i] += hit(i).weight * images.interpolate(image, hit(i).row, hit(i).column);
  }
  return sums;
}

}  // namespace

std::optional<Offer> HostGeneralProjector::offer(const Backend& /*backend*/, const Subproblem& part) {
  return Offer{bytes_of<float>(staged_floats(part))};
}

HostGeneralProjector::HostGeneralProjector(Backend& backend, const Subproblem& part)
    : backend_(backend),
      part_(part),
      pixel_maps_(part.pixel_maps()),
      ray_maps_(part.ray_maps()),
      views_by_axis_{part.views_driven_by(0), part.views_driven_by(1), part.views_driven_by(2)},
      staged_(backend, staged_floats(part)) {}

void HostGeneralProjector::forward(const Field& volume, Field& scan) {
  fill(backend_, scan, 0);
  const Extent extent = scan.extent();
  const auto voxel = static_cast<float>(part_.grid.voxel);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int>& views = views_by_axis_.at(axis);
    if (views.empty()) continue;
    const ImageStack stack{plane_stack(part_, axis), volume.data()};
    for_each_piece(stack.layers, kLayersPerBatch, [&](Range planes) {
      const BorderedImages images(stack, planes, staged_.data());
      // Views vary fastest: their rays through one row read nearly the same voxels.
      parallel_for("forward", extent.rows * count_of(views), [&](Index line) {
        const Index row = line / count_of(views);
        const int view = views[line % count_of(views)];
        for_each_piece({0, extent.columns}, kRun, [&](Range columns) {
          const Run sums =
              sum_planes(images, planes, ray_maps_[view], static_cast<float>(part_.rows.first + row),
                         static_cast<int>(columns.first), static_cast<int>(columns.size()));
          float* output = scan.data() + extent.offset(view, row, columns.first);
          for (Index i = 0; i < columns.size(); ++i) output[i] += voxel * sums[i];
        });
      });
    });
  }
}

void HostGeneralProjector::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  const Extent extent = volume.extent();
  const Sink sink = volume_sink(volume.data(), extent, weights);
  const ImageStack stack{view_stack(part_), scan.data()};
  for_each_piece(stack.layers, kLayersPerBatch, [&](Range views) {
    const BorderedImages images(stack, views, staged_.data());
    parallel_for("back", extent.planes * extent.rows, [&](Index line) {
      const Index slice = line / extent.rows;
      const Index y = line % extent.rows;
      for_each_piece({0, extent.columns}, kRun, [&](Range xs) {
        const Run sums =
            sum_views(images, views, pixel_maps_.data(), static_cast<float>(part_.slab.first + slice),
                      static_cast<float>(y), static_cast<int>(xs.first), static_cast<int>(xs.size()));
        for (Index i = 0; i < xs.size(); ++i) sink.add(slice, y * extent.columns + xs.first + i, sums[i]);
      });
    });
  });
}

}  // namespace strata
