// Convolution along one axis of an array. See docs/filters.md.
#pragma once

#include "core/index.hpp"

namespace strata {

inline constexpr Index kMostTaps = 2049;

/// to[p] = scales[p] * sum of weights[k] * from[p - before + k], for the places p in `wanted`.
struct Convolution {
  /// [outer][slot][inner], where the place p is in the slot p % slots.
  const float* from;
  float* to;  ///< [outer][wanted][inner]
  Index outer;
  Index inner;
  int length;
  int slots;
  Range wanted;  ///< without scales, it may reach beyond the array
  const float* weights;
  int taps;
  int before;
  const float* scales;  ///< null means 1
  bool clamps;          ///< places beyond the array repeat its ends; or else they are 0

  /// Whether the places of a line lie side by side.
  bool is_along_rows() const { return inner == 1 && slots == length; }
  /// The place that stands for `place`, or -1 for a zero.
  STRATA_PORTABLE int source_of(int place) const {
    const int within = clamped(place, 0, length - 1);
    return clamps || within == place ? within : -1;
  }
  STRATA_PORTABLE float scale_at(Index place) const { return scales == nullptr ? 1 : scales[place]; }
};

}  // namespace strata
