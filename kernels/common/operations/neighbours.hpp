// Gives a stencil, such as a finite difference, the neighbours of each voxel in a block of a volume. A
// stencil reads the neighbours on one side only: at the next lower x, y and z (before), or at the next higher
// (after).
#pragma once

#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

enum class Side { before, after };

/// One row of voxels, with its neighbours on one side. A neighbour beyond the grid has the value 0.
struct RowNeighbours {
  const float* own;
  const float* next_row;  ///< any valid row if has_next_row is false
  const float* next_slice;
  bool has_next_row;
  int step;  ///< -1 or 1
  int edge;  ///< the column that has no neighbour

  STRATA_PORTABLE float along_x(Index column) const {
    return static_cast<int>(column) == edge ? 0 : own[column + step];
  }
  STRATA_PORTABLE float along_y(Index column) const { return has_next_row ? next_row[column] : 0; }
  STRATA_PORTABLE float along_z(Index column) const { return next_slice[column]; }
};

/// The divergence -D^T p of a field p, where D takes forward differences. Its components are given with their
/// neighbours on Side::before.
STRATA_PORTABLE float outflow(const RowNeighbours& x, const RowNeighbours& y, const RowNeighbours& z,
                              Index column) {
  return (x.own[column] - x.along_x(column)) + (y.own[column] - y.along_y(column)) +
         (z.own[column] - z.along_z(column));
}

/// A dense block of a volume, with the row and the slice that lie next to it on one side.
struct Neighbours {
  const float* values;
  /// The adjacent row, or null if the block reaches the edge of its slices on that side. A block that does
  /// not reach it lies within one slice.
  const float* row;
  const float* plane;  ///< the block's rows in the adjacent slice
  Extent extent;
  Side side;

  STRATA_PORTABLE RowNeighbours along_row(Index at_plane, Index at_row) const {
    const int step = side == Side::before ? -1 : 1;
    const float* own = values + extent.offset(at_plane, at_row, 0);
    const float* next_row = Range{0, extent.rows}.contains(at_row + step) ? own + step * extent.columns : row;
    return {own,
            next_row == nullptr ? own : next_row,
            Range{0, extent.planes}.contains(at_plane + step) ? own + step * extent.plane_size()
                                                              : plane + at_row * extent.columns,
            next_row != nullptr,
            step,
            side == Side::before ? 0 : static_cast<int>(extent.columns - 1)};
  }
};

}  // namespace strata::internal
