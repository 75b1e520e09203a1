// Computes the transpose of Joseph's method for any geometry (projectors/transpose.hpp). A thread owns a run
// of voxels within one plane, and visits the rays that cross them. So it needs no atomic additions, and its
// sums have a fixed order.
#pragma once

#include "kernels/common/projectors/transpose.hpp"
#include "kernels/kokkos/functors/general_sums.hpp"

namespace strata::internal {

/// Copies some views, with each pixel times its ray's step length. It runs over [entry of
/// `views`][row][column].
struct WeighByStep {
  ImageStack scan;
  const DrivenView* views;
  float* weighted;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const DrivenView& view = views[element.plane];
    const Index row = scan.rows.first + element.row;
    weighted[element.offset] =
        scan.at(view.view, row, element.column) *
        view.rays.step(view.rays(static_cast<float>(row), static_cast<float>(element.column)));
  }
};

struct CrossingSums {
  StackShape scan;
  const float* weighted;  ///< what WeighByStep made of `views`
  const DrivenView* views;
  int view_count;
  PlanePatch whole;
  float voxel;
  PlaneOutput output;
};

/// Runs over [run along b][plane][a].
template <bool Upright>
struct SumCrossingRays : CrossingSums {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index plane = whole.planes.first + element.row;
    const Index first_b = whole.b.first + element.plane * kZRun;
    const PlanePatch own{{plane, plane + 1},
                         {element.column, element.column + 1},
                         {first_b, lesser(first_b + kZRun, whole.b.end)}};
    PerThread<float> sums{};
    for (int entry = 0; entry < view_count; ++entry) {
      const DrivenView view = views[entry];
      const PixelBox box = pixels_within(footprint_of(view, own), scan);
      if (box.rows.empty()) continue;
      const float* image = weighted + entry * scan.rows.size() * scan.width;
      for (auto column = static_cast<int>(box.columns.first); column < static_cast<int>(box.columns.end);
           ++column) {
        if constexpr (Upright) {
          add_upright_column(view.rays, image, column, own, sums);
        } else {
          add_column(view.rays, image, column, box.rows, own, sums);
        }
      }
    }
    for (int i = 0; i < kZRun; ++i) {
      if (first_b + i < own.b.end) output.add(plane, element.column, first_b + i, voxel * sums.at[i]);
    }
  }

  /// The weight of linear interpolation, at a distance in voxels.
  STRATA_PORTABLE static float hat(float distance) { return greater(1 - std::abs(distance), 0.0F); }

  /// Each ray adds to every voxel of the run, mostly with a weight of 0.
  STRATA_PORTABLE void add_column(const RayMap<float>& rays, const float* image, int column, Range rows,
                                  const PlanePatch& own, PerThread<float>& sums) const {
    const auto k = static_cast<float>(own.planes.first);
    const float* pixel = image + (rows.first - scan.rows.first) * scan.width + column;
    for (auto row = static_cast<int>(rows.first); row < static_cast<int>(rows.end);
         ++row, pixel += scan.width) {
      const Track<float> track = rays(static_cast<float>(row), static_cast<float>(column));
      const float value = *pixel * hat(track.a + k * track.a_slope - static_cast<float>(own.a.first));
      const float b = track.b + k * track.b_slope - static_cast<float>(own.b.first);
      for (int i = 0; i < kZRun; ++i) sums.at[i] += value * hat(b - static_cast<float>(i));
    }
  }

  /// The rays of an upright column cross the plane at one `a`, and at b = b(row 0) + row * spacing. So each
  /// voxel reads only the rows that come within one voxel of it, of which there are at most 2 / |spacing|.
  STRATA_PORTABLE void add_upright_column(const RayMap<float>& rays, const float* image, int column,
                                          const PlanePatch& own, PerThread<float>& sums) const {
    const auto k = static_cast<float>(own.planes.first);
    const auto across = static_cast<float>(column);
    const Track<float> track = rays(0, across);
    const float share = hat(track.a + k * track.a_slope - static_cast<float>(own.a.first));
    const float spacing =
        (rays.b.along_row + k * rays.b_slope.along_row) * reciprocal(rays.advance(0, across));
    const float reach = reciprocal(greater(std::abs(spacing), 1e-20F));  // rows in a voxel
    const float taps = lesser(std::ceil(2 * reach), static_cast<float>(scan.rows.size()));
    const auto width = static_cast<int>(scan.width);
    PerThread<float> distance;  // from each voxel to the ray of its first row
    PerThread<int> pixel;       // an image has at most 2^30
    for (int i = 0; i < kZRun; ++i) {
      const float to_row_0 =
          track.b + k * track.b_slope - (static_cast<float>(own.b.first) + static_cast<float>(i));
      // Rows that would be off the detector give way to others, whose weight is 0.
      const float row =
          clamped(std::floor(-to_row_0 * std::copysign(reach, spacing) - reach) + 1,
                  static_cast<float>(scan.rows.first), static_cast<float>(scan.rows.end) - taps);
      distance.at[i] = to_row_0 + row * spacing;
      pixel.at[i] = (static_cast<int>(row) - static_cast<int>(scan.rows.first)) * width + column;
    }
    for (int tap = 0; tap < static_cast<int>(taps); ++tap, image += width) {
      for (int i = 0; i < kZRun; ++i)
        sums.at[i] += image[pixel.at[i]] * (share * hat(distance.at[i] + static_cast<float>(tap) * spacing));
    }
  }
};

}  // namespace strata::internal
