// Plans one problem for the ranks of a session. Rank 0 decides and tells the others, so that no difference
// between nodes can make them disagree.
//
// A plan depends on the geometry, the grid and the method, but not on the scan's values. It can therefore
// serve one scan after another, and keeps its connections and projectors between them.
#pragma once

#include "runtime/session.hpp"
#include "setup/projector_choice.hpp"

namespace strata::internal {

class DistributedProblem;

/// Every method is collective, apart from the accessors and serves().
class JobPlan {
 public:
  /// If `emulated` gives a number of ranks, the plan is for that many ranks like this one. It leaves
  /// `reserved_host_bytes` of each rank's free memory for others.
  JobPlan(Session& session, const ProblemSpec& problem, RunConfig run, const ClusterConfig& emulated = {},
          Index reserved_host_bytes = 0);
  JobPlan(const JobPlan&) = delete;
  JobPlan& operator=(const JobPlan&) = delete;
  ~JobPlan();

  Session& session() const { return session_; }
  const RunConfig& run_config() const { return run_; }
  const Subproblem& whole() const { return whole_; }
  const Planner& planner() const { return *planner_; }
  const CostModel& cost_model() const { return planner_->cost_model(); }
  const ProjectorKind& kernel() const { return cost_model().kind(); }
  TransportKind transport() const { return transport_; }

  /// Whether `problem` would get this same plan.
  bool serves(const ProblemSpec& problem) const;

  /// The detector rows that see the grid.
  Range seen_rows() const { return planner().decomposition().ownership().seen_rows(); }

  /// The slices to solve at once, from `first` on. They are all that remain, unless those do not fit.
  Range block_from(Index first);

  /// Lays out a block of slices, or throws if they do not fit. It also sets how long a rank may wait for
  /// another. The result is valid until the next call.
  const Layout& layout_for(Range slices);

  /// The costs of the latest layout. Only rank 0 has them.
  const std::optional<Plan>& latest() const { return plan_; }

  /// The host memory that each rank has left beside the latest layout.
  Index spare_host_bytes() const;

  /// This rank's part of a block of slices. It is kept, and so reused, until another block is asked for or
  /// release_problem() frees its memory.
  DistributedProblem& problem_for(Range slices);
  void release_problem();

  /// Logs the back end and the latest layout.
  void describe() const;

 private:
  PlannedJob planned_job() const { return {kinds_, hardware_, run_, emulated_, ranks_}; }
  void make_layout(Range slices);
  void require_scratch(const Layout& layout) const;

  Session& session_;
  RunConfig run_;
  ProblemSpec spec_;
  ClusterConfig emulated_;
  Subproblem whole_;
  TransportKind transport_;
  Hardware hardware_;
  std::vector<ProjectorKind> kinds_;
  Index ranks_ = 1;
  std::optional<Planner> planner_;
  Range latest_block_;
  std::optional<Plan> plan_;
  std::optional<Layout> layout_;
  std::unique_ptr<DistributedProblem> problem_;
};

/// Keeps the plan of a session's latest scan, for a next one that it also serves.
class PlanCache {
 public:
  explicit PlanCache(Session& session) : session_(session) {}

  /// Collective. The result is valid until the next call.
  JobPlan& plan_for(const ProblemSpec& problem, Index reserved_host_bytes = 0);

  /// Frees the plan, which a failure may have left unfit for use.
  void clear() { plan_.reset(); }

  Index plans_made() const { return plans_made_; }

 private:
  Session& session_;
  std::optional<JobPlan> plan_;
  Index plans_made_ = 0;
};

}  // namespace strata::internal
