// Forward and back-projection are the same loop: a sum of interpolated samples over a stack of images.
// The images are the views of a scan, or the planes of a volume normal to a driving axis.
#pragma once

#include "geometry/subproblem.hpp"

namespace strata {

/// The part of such a stack that a rank holds. Rows and layers are numbered as in the whole problem, so
/// that positions round alike however it is split.
struct StackShape {
  Index width = 0;
  Range rows;
  Range layers;
  Index column_stride = 0;
  Index row_stride = 0;
  Index layer_stride = 0;
};

struct ImageStack : StackShape {
  const float* data = nullptr;

  /// Zero outside the image.
  STRATA_PORTABLE float at(Index layer, Index row, Index column) const {
    if (!rows.contains(row) || column < 0 || column >= width) return 0;
    return data[(layer - layers.first) * layer_stride + (row - rows.first) * row_stride +
                column * column_stride];
  }
};

inline StackShape view_stack(const Subproblem& part) {
  const Extent scan = part.scan_extent();
  return {scan.columns, part.rows, {0, scan.planes}, 1, scan.columns, scan.plane_size()};
}

inline StackShape plane_stack(const Subproblem& part, int axis) {
  const auto stride = [&](int along) {
    return along == 0 ? 1 : along == 1 ? part.grid.nx : part.grid.nx * part.grid.ny;
  };
  return {part.grid.size(axis_a(axis)), part.held(axis_b(axis)), part.held(axis),
          stride(axis_a(axis)),         stride(axis_b(axis)),    stride(axis)};
}

/// The bounds of some places on an image.
struct Footprint {
  float left = INFINITY;
  float right = -INFINITY;
  float top = INFINITY;
  float bottom = -INFINITY;

  STRATA_PORTABLE void include(const Hit<float>& hit) {
    left = lesser(left, hit.column);
    right = greater(right, hit.column);
    top = lesser(top, hit.row);
    bottom = greater(bottom, hit.row);
  }

  STRATA_PORTABLE bool meets(const StackShape& stack) const {
    return right > -1 && left < static_cast<float>(stack.width) &&
           bottom > static_cast<float>(stack.rows.first - 1) && top < static_cast<float>(stack.rows.end);
  }
};

/// The steps k within `steps` at which low < start + k * slope < high, and perhaps one more at each end.
STRATA_PORTABLE Range steps_between(float start, float slope, float low, float high, Range steps) {
  if (slope == 0) return start > low && start < high ? steps : Range{};
  const float to_low = (low - start) * reciprocal(slope);
  const float to_high = (high - start) * reciprocal(slope);
  const auto first = static_cast<float>(steps.first);
  const auto end = static_cast<float>(steps.end);
  return {static_cast<Index>(clamped(lesser(to_low, to_high), first, end)),
          static_cast<Index>(clamped(greater(to_low, to_high) + 2, first, end))};
}

/// The layers among `layers` in which a ray can meet the held images.
STRATA_PORTABLE Range layers_met(const Track<float>& track, const StackShape& stack, Range layers) {
  layers = steps_between(track.a, track.a_slope, -1, static_cast<float>(stack.width), layers);
  return steps_between(track.b, track.b_slope, static_cast<float>(stack.rows.first - 1),
                       static_cast<float>(stack.rows.end), layers);
}

}  // namespace strata
