// Computes the weights for interpolating along one axis from 1, 2 or 4 samples: nearest neighbour, linear, or
// Keys' cubic convolution.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace strata::internal {

/// The fraction from which nearest-neighbour interpolation takes the next sample. It is just below a half, so
/// that exact ties go upwards however their positions were rounded.
inline constexpr double kNearestTurnsAt = 0.499;

template <int Count>
struct Interpolation {
  /// `a` is the cubic's slope at the distance 1. The usual -1/2 is the most exact for smooth data.
  STRATA_PORTABLE explicit Interpolation(float position, float a = -0.5F) {
    const float below =
        std::floor(Count == 1 ? position + static_cast<float>(1 - kNearestTurnsAt) : position);
    const float t = position - below;
    first = static_cast<int>(below) - (Count - 1) / 2;
    if constexpr (Count == 2) {
      weights[0] = 1 - t;
      weights[1] = t;
    } else if constexpr (Count == 4) {
      const float s = 1 - t;
      weights[0] = a * t * s * s;
      weights[1] = 1 + t * t * ((a + 2) * t - (a + 3));
      weights[2] = 1 + s * s * ((a + 2) * s - (a + 3));
      weights[3] = a * s * t * t;
    }
  }

  int first;                   ///< the index of the sample that weights[0] multiplies
  float weights[Count] = {1};  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
};

}  // namespace strata::internal
