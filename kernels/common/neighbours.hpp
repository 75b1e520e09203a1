// What a stencil reads of a volume.
#pragma once

#include "kernels/common/site.hpp"

namespace strata {

enum class Side { before, after };

/// A dense piece, with the row and the slice that lie on one side of it. Beyond the grid, values are 0.
struct Neighbours {
  const float* values;
  const float*
      row;  ///< null if the piece ends where its slices do; a piece that does not is within one slice
  const float* plane;
  Extent extent;

  /// Of the site's neighbour along an axis, on the side that this was made for.
  template <Side On>
  STRATA_PORTABLE float next_to(Site site, int axis) const {
    const Index place = axis == 0 ? site.column : axis == 1 ? site.row : site.plane;
    const Index size = axis == 0 ? extent.columns : axis == 1 ? extent.rows : extent.planes;
    const Index stride = axis == 0 ? 1 : axis == 1 ? extent.columns : extent.plane_size();
    if (On == Side::before ? place > 0 : place + 1 < size)
      return values[site.offset + (On == Side::before ? -stride : stride)];
    if (axis == 2) return plane[site.offset - site.plane * stride];
    return axis == 1 && row != nullptr ? row[site.column] : 0;
  }
};

}  // namespace strata
