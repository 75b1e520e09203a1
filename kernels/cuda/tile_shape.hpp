#pragma once

#include "core/portable.hpp"

namespace strata {

/// How a block's points, and each warp's 32, lie in the plane of outputs: along a row the outputs are
/// adjacent in memory (x, or detector columns), and rows are values of y, or views.
struct TileShape {
  static constexpr int kWarpPoints = 32;

  int warp_rows;
  int block_rows;
  int block_width;

  STRATA_PORTABLE int warp_width() const { return kWarpPoints / warp_rows; }
  STRATA_PORTABLE int first_row_of(int warp) const { return warp % (block_rows / warp_rows) * warp_rows; }
  STRATA_PORTABLE int first_point_of(int warp) const {
    return warp / (block_rows / warp_rows) * warp_width();
  }
};

}  // namespace strata
