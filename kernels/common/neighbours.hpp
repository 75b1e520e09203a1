// What a stencil reads of a volume.
#pragma once

#include "kernels/common/site.hpp"

namespace strata {

enum class Side { before, after };

/// A row, with its neighbours on one side. Beyond the grid, values are 0.
struct RowNeighbours {
  const float* own;
  const float* next_row;  ///< any row, if there is none
  const float* next_slice;
  bool has_next_row;
  int step;
  int edge;  ///< the column that has no neighbour

  STRATA_PORTABLE float along_x(Index column) const {
    return static_cast<int>(column) == edge ? 0 : own[column + step];
  }
  STRATA_PORTABLE float along_y(Index column) const { return has_next_row ? next_row[column] : 0; }
  STRATA_PORTABLE float along_z(Index column) const { return next_slice[column]; }
};

/// A dense piece, with the row and the slice that lie on one side of it.
struct Neighbours {
  const float* values;
  const float*
      row;  ///< null if the piece ends where its slices do; a piece that does not is within one slice
  const float* plane;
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

}  // namespace strata
