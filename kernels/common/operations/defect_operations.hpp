// Fills the detector's defective pixels from their neighbours.
#pragma once

#include <cstdint>

#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

/// Replaces each defective pixel by the mean of the nearest good ones above, below, to the left and to the
/// right, weighted by the inverse of their distances. Those further than `reach` do not count.
struct FillDefects {
  float* frames;
  Extent frames_extent;
  const std::uint8_t* defects;  ///< one frame
  Index reach;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index pixel = frames_extent.offset(0, element.row, element.column);
    if (defects[pixel] == 0) return;
    float sum = 0;
    float weights = 0;
    const auto search = [&](Index stride, Index room) {
      for (Index distance = 1; distance <= lesser(room, reach); ++distance) {
        if (defects[pixel + distance * stride] != 0) continue;
        sum += frames[element.offset + distance * stride] / static_cast<float>(distance);
        weights += 1 / static_cast<float>(distance);
        return;
      }
    };
    const Index pitch = frames_extent.columns;
    const Index left = element.column;
    const Index right = pitch - 1 - left;
    const Index above = element.row;
    const Index below = frames_extent.rows - 1 - above;
    search(-1, left);
    search(1, right);
    search(-pitch, above);
    search(pitch, below);
    // Where a dead row crosses a dead column, only the diagonals lead to good pixels.
    if (weights == 0) {
      search(-pitch - 1, lesser(above, left));
      search(-pitch + 1, lesser(above, right));
      search(pitch - 1, lesser(below, left));
      search(pitch + 1, lesser(below, right));
    }
    if (weights > 0) frames[element.offset] = sum / weights;
  }
};

}  // namespace strata::internal
