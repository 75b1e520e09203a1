// The operators that --projector chooses among. See docs/geometry.md.
#pragma once

namespace strata {

enum class Pair {
  fast,     ///< Joseph forward, and linear voxel-driven back
  matched,  ///< Joseph forward, and its transpose
  rotate_nearest,
  rotate_linear,
  rotate_cubic,
};

inline bool rotates(Pair pair) { return pair >= Pair::rotate_nearest; }

}  // namespace strata
