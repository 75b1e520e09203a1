// Where slabs end.
#pragma once

#include "planning/cost_model.hpp"

namespace strata {

std::vector<Index> even_cuts(Range slices, Index slabs);

/// Slabs that take equally long, as far as `memory` allows each. They stay even unless that gains something.
std::vector<Index> balanced_cuts(const CostModel& model, const Schedule& schedule, Range slices,
                                 Index memory);

/// The most of `slices`, from their first, whose estimate fits in `memory`.
Index slices_that_fit(const CostModel& model, const Schedule& schedule, Range slices, Index memory);

/// The largest n in [low, high] for which `holds(n)`, which is taken to hold for `low` and then to stop
/// holding.
template <class Holds>
Index last_that_holds(Index low, Index high, Holds holds) {
  while (low < high) {
    const Index tried = high - (high - low) / 2;
    holds(tried) ? low = tried : high = tried - 1;
  }
  return low;
}

}  // namespace strata
