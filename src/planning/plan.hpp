// Defines Plan, a layout with what it costs each rank, and says which of two plans is better.
#pragma once

#include <optional>

#include "planning/cost_model.hpp"

namespace strata::internal {

struct RankPlan : LocalExtent, RankCost {};

struct Plan {
  Layout layout;
  std::vector<RankPlan> ranks;
  std::vector<Directions> calls;  ///< of the operator, in one step of the solver

  double iteration_seconds() const;

  /// The largest value of that member on any rank.
  Index most(Index RankCost::*bytes) const;
};

/// A part that is as large as any rank's in every respect, placed where the shadow is tallest.
LocalExtent largest_extent(const Plan& plan);

/// A lower score is better. Halving the memory is worth an iteration that is longer by 3% plus 5 ms.
double score_of(double seconds, Index bytes);
double score(const Plan& plan);
/// The same without the 5 ms, for choosing the stages and the parts of one process grid.
double score_on_grid(const Plan& plan);

/// The score decides between plans that keep their arrays in the same place. Scratch files are the last
/// resort, since the user may not have given a folder for them.
void keep_better(std::optional<Plan>& best, std::optional<Plan> tried, double (*scored)(const Plan&) = score);

}  // namespace strata::internal
