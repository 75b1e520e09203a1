// Chooses how a job is spread over ranks and how it fits their memory. It reads no pixels and needs no MPI.
#pragma once

#include <optional>

#include "planning/cost_model.hpp"

namespace strata {

/// What the user has fixed.
struct Wishes {
  std::optional<Index> view_groups;
  bool even_slabs = false;
  std::vector<Index> cuts;  ///< from 0 to the grid's last slice; empty if free
};

struct RankPlan : Holding, RankCost {};

struct Plan {
  Layout layout;
  std::vector<RankPlan> ranks;

  std::vector<Times> times() const;
  double iteration_seconds() const {
    return overlapped_seconds(times(), layout.stage_count(), layout.merge_parts);
  }

  /// The most that any rank has of it.
  Index most(Index RankCost::*bytes) const;
};

class Planner {
 public:
  /// It keeps a reference to `whole`.
  Planner(const Subproblem& whole, const Needs& needs, ProjectorKind kind, const Machine& machine,
          Wishes wishes);

  const CostModel& model() const { return model_; }
  const Decomposition& decomposition() const { return decomposition_; }

  /// The slices to solve next, from `first` on: all that remain, unless they separate and do not fit at once.
  Range block_from(Index first, Index ranks) const;

  /// Resident if it can be, and else streamed. An InputError if not even a tile fits.
  Plan plan(Range slices, Index ranks) const;

  /// On which the whole job is resident; nothing if that is more than kMostRanksTried.
  std::optional<Index> fewest_ranks() const;
  static constexpr Index kMostRanksTried = 4096;

 private:
  std::vector<Index> group_counts(Index ranks) const;
  Schedule first_schedule(ProcessGrid process_grid) const;
  Layout first_layout(Range slices, ProcessGrid process_grid, Index memory) const;
  Index mean_array_bytes(Range slices, ProcessGrid process_grid) const;
  Plan holdings_of(Layout layout) const;
  void price(Plan& plan) const;
  std::optional<Plan> resident(Range slices, ProcessGrid process_grid) const;
  std::optional<Plan> streamed(Range slices, ProcessGrid process_grid) const;

  const Subproblem& whole_;
  bool separates_;
  Wishes wishes_;
  CostModel model_;
  Decomposition decomposition_;
};

}  // namespace strata
