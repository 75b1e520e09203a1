// Views a quarter turn apart see voxels a quarter turn apart at the same place, so one position serves four.
#pragma once

#include <array>
#include <optional>

#include "geometry/subproblem.hpp"

namespace strata {

struct QuarterTurns {
  /// The same problem with one view for each set: the turn of it whose rays run nearest to +y.
  Subproblem bases;
  /// For each set, the views that are its base turned 0, 1, 2 and 3 times about the grid's axis; -1 if
  /// absent.
  std::vector<std::array<int, 4>> members;
};

/// Nothing if slices are not square, or if z drives a view. A view without partners is a set of its own.
std::optional<QuarterTurns> group_quarter_turns(const Subproblem& part);

}  // namespace strata
