// Rotation of a volume about z, through the centre of its slices.
#pragma once

#include "filters/slice_source.hpp"

namespace strata {

struct Rotation {
  double degrees = 0;  ///< from x towards y
  int taps = 2;        ///< 1, 2 or 4, for nearest, linear or cubic
};

/// What rotated() holds for each slice of a block.
Index floats_held(const Rotation& rotation, Extent volume);
Slices rotated(Backend& backend, Slices source, const Rotation& rotation, Index block);

}  // namespace strata
