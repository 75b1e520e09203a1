// Finds medians and other order statistics of a few values without sorting them.
#pragma once

#include <cmath>

#include "core/index.hpp"

namespace strata::internal {

/// Needs no array, however many values there are. Returns the value that would have the index `rank` if
/// `at(0)` to `at(count - 1)` were sorted. The values must be finite. Each pass counts the values below and
/// above one trial value, and narrows the interval that holds the answer. The first trial is the middle
/// element, which is the median if the values rise or fall steadily.
template <class At>
STRATA_PORTABLE float ranked(Index count, Index rank, At at) {
  float low = -INFINITY;
  float high = INFINITY;
  float trial = at(count / 2);
  for (Index pass = 0; pass < count; ++pass) {
    Index below = 0;
    Index above = 0;
    float lower = trial;
    float higher = trial;
    for (Index i = 0; i < count; ++i) {
      const float value = at(i);
      below += value < trial ? 1 : 0;
      above += value > trial ? 1 : 0;
      // The choice of the next trial varies with the pass, so that sorted values also take few passes.
      lower = value < trial && value > low && (lower == trial || (i & pass) != 0) ? value : lower;
      higher = value > trial && value < high && (higher == trial || (i & pass) != 0) ? value : higher;
    }
    if (below <= rank && above < count - rank) break;
    (below > rank ? high : low) = trial;
    trial = below > rank ? lower : higher;
  }
  return trial;
}

/// The same for at most `Most` values. It compares every pair, which has no branches to mispredict, and
/// vectorises.
template <Index Most, class At>
STRATA_PORTABLE float ranked_of_few(Index count, Index rank, At at) {
  float values[Most];    // NOLINT(modernize-avoid-c-arrays): std::array is host-only
  int below[Most] = {};  // NOLINT(modernize-avoid-c-arrays)
  for (Index i = 0; i < Most; ++i) values[i] = i < count ? at(i) : INFINITY;
  for (Index other = 0; other < count; ++other) {
    const float value = values[other];
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC unroll 1  // unrolled first, it would not vectorise
#endif
    for (Index i = 0; i < Most; ++i) below[i] += value < values[i] ? 1 : 0;
  }
  float result = -INFINITY;
  for (Index i = 0; i < Most; ++i) result = greater(result, below[i] <= rank ? values[i] : -INFINITY);
  return result;
}

template <class At>
STRATA_PORTABLE float median_of(Index count, At at) {
  return ranked(count, count / 2, at);
}

/// The median of the `width` values around `place` in a line of `length` values, whose end values are
/// repeated.
template <class At>
STRATA_PORTABLE float median_around(Index place, Index width, Index length, At at) {
  return median_of(width, [&](Index i) { return at(clamped<Index>(place - width / 2 + i, 0, length - 1)); });
}

}  // namespace strata::internal
