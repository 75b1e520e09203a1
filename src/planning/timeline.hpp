// Computes the time of an iteration from the times of its four kinds of work, some of which overlap as
// mpi/task_order.hpp shows.
#pragma once

#include <span>

#include "mpi/task_order.hpp"

namespace strata::internal {

/// The seconds that a rank spends in one iteration on forward projection, back-projection, the row exchange,
/// and the exchanges of its slab.
struct Times {
  double forward = 0;
  double back = 0;
  double rows = 0;
  double merge = 0;
  /// How much less than the mean the last part of the merge takes. It goes to the nearest ranks, or to none.
  double saved_in_last_part = 0;

  double serial() const { return forward + back + rows + merge; }
  Times operator+(const Times& other) const {
    return {forward + other.forward, back + other.back, rows + other.rows, merge + other.merge,
            saved_in_last_part + other.saved_in_last_part};
  }
};

/// The longest time of each kind on any rank.
Times slowest_of(std::span<const Times> ranks);

/// The time of an iteration that makes these `calls` of the operator. It assumes that all stages take equally
/// long, as do all parts but the last, and both directions of an exchange, and that each exchange waits for
/// all ranks and goes at the pace of the slowest.
double overlapped_seconds(std::span<const Times> ranks, const Overlap& overlap,
                          std::span<const Directions> calls);

}  // namespace strata::internal
