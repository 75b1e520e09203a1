// How the four kinds of work in an iteration add up. See the picture in mpi/distributed_operator.hpp.
#pragma once

#include "core/index.hpp"

namespace strata {

/// Seconds in one iteration.
struct Times {
  double forward = 0;
  double back = 0;
  double rows = 0;
  double merge = 0;

  double serial() const { return forward + back + rows + merge; }

  /// Stages are equal, and so are the parts of the last.
  double overlapped(Index stages, Index merge_parts) const {
    const auto stage_count = static_cast<double>(stages);
    const auto part_count = static_cast<double>(merge_parts);
    double main = forward;
    double lane = 0;
    for (Index stage = 1; stage <= stages; ++stage) {
      lane = greater(lane, forward * static_cast<double>(stage) / stage_count) + rows / stage_count;
      main = greater(main, lane) + (stage < stages ? back / stage_count : 0);
    }
    for (Index part = 0; part < merge_parts; ++part) {
      main += back / stage_count / part_count;
      lane = greater(lane, main) + merge / part_count;
    }
    return lane;
  }
};

/// Ranks wait for each other at every exchange, so each kind of work takes as long as it does on any of them.
inline Times slowest(const Times& a, const Times& b) {
  return {greater(a.forward, b.forward), greater(a.back, b.back), greater(a.rows, b.rows),
          greater(a.merge, b.merge)};
}

}  // namespace strata
