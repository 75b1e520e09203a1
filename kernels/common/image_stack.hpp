// Forward and back-projection are the same loop: a sum of interpolated samples over a stack of images.
// The images are the views of a scan, or the planes of a volume normal to a driving axis.
#pragma once

#include "kernels/common/tiling.hpp"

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

/// Its layers are numbered from the tile's first view.
inline StackShape view_stack(const Tile& tile, Index columns) {
  const Extent scan = tile.scan_extent(columns);
  return {columns, tile.rows, {0, scan.planes}, 1, columns, scan.plane_size()};
}

inline StackShape view_stack(Extent scan) {
  return view_stack({{}, {0, scan.planes}, {0, scan.rows}}, scan.columns);
}

inline StackShape plane_stack(const Grid& grid, Range slab, int axis) {
  const auto stride = [&](int along) { return along == 0 ? 1 : along == 1 ? grid.nx : grid.nx * grid.ny; };
  return {grid.size(axis_a(axis)), grid.held(slab, axis_b(axis)), grid.held(slab, axis),
          stride(axis_a(axis)),    stride(axis_b(axis)),          stride(axis)};
}

/// The largest stacks within `limits`.
inline StackShape view_stack(const TileLimits& limits) {
  return view_stack({{}, {0, limits.back.views}, {0, limits.back.rows}}, limits.columns);
}

inline StackShape plane_stack(const TileLimits& limits, int axis) {
  return axis == 2 && !limits.z_drives ? StackShape{}
                                       : plane_stack(limits.grid, {0, limits.forward.slices}, axis);
}

/// The most that `size(stack)` gives for any of them.
template <class Size>
Index largest_stack(const TileLimits& limits, Size size) {
  Index most = size(view_stack(limits));
  for (int axis = 0; axis < 3; ++axis) most = greater(most, size(plane_stack(limits, axis)));
  return most;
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

}  // namespace strata
