#include "kernels/kokkos/general_projector.hpp"

#include "kernels/kokkos/bordered_images.hpp"

namespace strata {
namespace {

constexpr Index kLayersPerBatch = 16;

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

/// Adjacent outputs on one level of a sink.
struct Outputs {
  const Sink& sink;
  Index level;
  Index line_offset;
  Range points;
};

/// Adds `planes` to the rays through some pixels of one row.
STRATA_VECTORISED void add_planes(const BorderedImages& images, Range planes, RayMap<float> map, float row,
                                  float voxel, const Outputs& outputs) {
  const auto first = static_cast<int>(outputs.points.first);
  const auto count = static_cast<int>(outputs.points.size());
  Run a, a_slope, b, b_slope, step;
  for (int i = 0; i < kRunLength; ++i) {
    const Track<float> track = map(row, static_cast<float>(first + lesser(i, count - 1)));
    a[i] = track.a;
    a_slope[i] = track.a_slope;
    b[i] = track.b;
    b_slope[i] = track.b_slope;
    step[i] = voxel * track.step();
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
  outputs.sink.add_run(outputs.level, outputs.line_offset + first, sums.data(), count);
}

/// Adds `views` to some voxels along x.
STRATA_VECTORISED void add_views(const BorderedImages& images, Range views, const PixelMap<float>* maps,
                                 float z, float y, const Outputs& outputs) {
  const auto first = static_cast<int>(outputs.points.first);
  const auto count = static_cast<int>(outputs.points.size());
  Run sums{};
  for (Index view = views.first; view < views.end; ++view) {
    images.add_samples(
        view, count, [&, map = maps[view]](int i) { return map(static_cast<float>(first + i), y, z); }, sums);
  }
  outputs.sink.add_run(outputs.level, outputs.line_offset + first, sums.data(), count);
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
  const Sink sink = scan_sink(scan.data(), extent);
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
        for_each_piece({0, extent.columns}, kRunLength, [&](Range columns) {
          add_planes(images, planes, ray_maps_[view], static_cast<float>(part_.rows.first + row), voxel,
                     {sink, row, view * extent.plane_size(), columns});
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
      for_each_piece({0, extent.columns}, kRunLength, [&](Range xs) {
        add_views(images, views, pixel_maps_.data(), static_cast<float>(part_.slab.first + slice),
                  static_cast<float>(y), {sink, slice, y * extent.columns, xs});
      });
    });
  });
}

}  // namespace strata
