// Computes Joseph's forward projection and voxel-driven back-projection for any geometry. A thread sums one
// sample from each staged image, for a run of outputs along z. If the detector is upright, the outputs of a
// run all sample the same column of an image, which saves half of the arithmetic.
#pragma once

#include "kernels/common/projectors/output_view.hpp"
#include "kernels/kokkos/functors/quad_images.hpp"

namespace strata::internal {

/// The outputs that one thread computes.
inline constexpr int kZRun = 8;

template <class T, int Count = kZRun>
struct PerThread {
  T at[Count];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

// The upright kernels leave these terms out, so they must be exactly 0.

/// Whether the rays through one detector column stay above one another.
inline bool is_upright(const RayMap<float>& map) {
  return map.a.along_row == 0 && map.a_slope.along_row == 0 && map.advance.along_row == 0;
}

/// Whether the voxels above one another fall on one detector column, with one weight.
inline bool is_upright(const PixelMap<float>& map) {
  return map.column.along_z == 0 && map.depth.along_z == 0;
}

struct RaySums {
  QuadImages images;
  StackShape stack;
  Range planes;
  const RayMap<float>* maps;
  const int* views;  ///< those with this driving axis, as indices of `maps` and of the output
  Range rows;
  float voxel;
  OutputView output;
};

/// Adds the samples from `planes` to rays. It runs over [run of rows][entry of `views`][column].
template <bool Upright>
struct SumAlongRays : RaySums {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const int view = views[element.row];
    const RayMap<float> map = maps[view];
    const Index first_row = rows.first + element.plane * kZRun;
    PerThread<Track<float>> tracks;
    for (int i = 0; i < kZRun; ++i) {
      tracks.at[i] =
          map(static_cast<float>(lesser(first_row + i, rows.end - 1)), static_cast<float>(element.column));
    }
    if (!meets_images(tracks)) return;
    PerThread<float> sums{};
    for (auto plane = static_cast<int>(planes.first); plane < static_cast<int>(planes.end); ++plane) {
      const auto k = static_cast<float>(plane);
      for (int i = 0; i < kZRun; ++i) {
        const Track<float>& shared = tracks.at[Upright ? 0 : i];
        sums.at[i] += images.sample(plane, images.down(tracks.at[i].b + k * tracks.at[i].b_slope),
                                    images.across(shared.a + k * shared.a_slope));
      }
    }
    for (int i = 0; i < kZRun; ++i) {
      if (first_row + i < rows.end)
        output.add(first_row + i - rows.first, output.offset_of(view, element.column),
                   voxel * map.step(tracks.at[i]) * sums.at[i]);
    }
  }

  /// Whether any of the rays comes within a voxel of the image. The first and the last enclose the others.
  STRATA_PORTABLE bool meets_images(const PerThread<Track<float>>& tracks) const {
    Footprint footprint;
    for (int corner = 0; corner < 4; ++corner) {
      const Track<float>& track = tracks.at[corner < 2 ? 0 : kZRun - 1];
      const auto k = static_cast<float>(corner % 2 == 0 ? planes.first : planes.end - 1);
      footprint.include({track.a + k * track.a_slope, track.b + k * track.b_slope, 0});
    }
    return footprint.meets(stack);
  }
};

struct VoxelSums {
  QuadImages images;
  Range views;
  const PixelMap<float>* maps;
  Range slab;
  OutputView output;
};

/// Adds the samples from `views` to voxels. It runs over [run of slices][y][x].
template <bool Upright>
struct SumOverViews : VoxelSums {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto x = static_cast<float>(element.column);
    const auto y = static_cast<float>(element.row);
    const Index first_slice = slab.first + element.plane * kZRun;
    const auto first_z = static_cast<float>(first_slice);
    PerThread<float> sums{};
    for (auto view = static_cast<int>(views.first); view < static_cast<int>(views.end); ++view) {
      const PixelMap<float> map = maps[view];
      if constexpr (Upright) {
        const float nearness = reciprocal(map.depth(x, y, 0));
        const Tap column = images.across(map.column(x, y, 0) * nearness);
        const float weight = map.gain * nearness * nearness;
        for (int i = 0; i < kZRun; ++i) {
          const float row = map.row(x, y, first_z + static_cast<float>(i)) * nearness;
          sums.at[i] += weight * images.sample(view, images.down(row), column);
        }
      } else {
        for (int i = 0; i < kZRun; ++i) {
          const Hit<float> hit = map(x, y, first_z + static_cast<float>(i));
          sums.at[i] += hit.weight * images.sample(view, images.down(hit.row), images.across(hit.column));
        }
      }
    }
    for (int i = 0; i < kZRun; ++i) {
      if (first_slice + i < slab.end)
        output.add(first_slice + i - slab.first, output.offset_of(element.row, element.column), sums.at[i]);
    }
  }
};

/// The same sum for single voxels, straight from a dense scan. For a few slices, that is quicker than staging
/// every view. It runs over the volume.
struct SumOverStoredViews {
  ImageStack scan;
  const PixelMap<float>* maps;
  Index first_slice;
  float* volume;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    float sum = 0;
    for (Index view = 0; view < scan.layers.end; ++view) {
      const Hit<float> hit = maps[view](static_cast<float>(element.column), static_cast<float>(element.row),
                                        static_cast<float>(first_slice + element.plane));
      if (hit.weight == 0) continue;  // the view has not arrived, and its memory may hold anything
      const Tap column = Tap::at(hit.column, -1, static_cast<float>(scan.width));
      const Tap row = Tap::at(hit.row, -1, static_cast<float>(scan.rows.end));
      const auto along = [&](int line) {
        return mix(scan.at(view, line, column.pixel), scan.at(view, line, column.pixel + 1), column.fraction);
      };
      sum += hit.weight * mix(along(row.pixel), along(row.pixel + 1), row.fraction);
    }
    volume[element.offset] += sum;
  }
};

}  // namespace strata::internal
