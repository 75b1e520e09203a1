// Planning for the ranks of a session. Rank 0 decides, so that no difference between nodes can split them.
#pragma once

#include "app/session.hpp"

namespace strata {

/// Every method is collective, apart from the accessors.
class SharedPlanner {
 public:
  /// With --ranks it plans for that many like this one, so that one of them can be played.
  SharedPlanner(Session& session, const Options& options, const ScanGeometry& geometry, const Grid& grid,
                const Needs& needs);

  Session& session() const { return session_; }
  const Options& options() const { return options_; }
  const Subproblem& whole() const { return whole_; }
  const Planner& planner() const { return *planner_; }
  TransportKind transport() const { return transport_; }

  /// The detector rows that see the grid.
  Range seen_rows() const;

  Range block_from(Index first) const;

  /// Refuses slices that do not fit. It sets the deadline for peers, and its result stays until the next
  /// call.
  const Layout& plan(Range slices);

  /// The latest one; only rank 0 has it.
  const std::optional<Plan>& latest() const { return plan_; }

  /// The back end, and the latest plan.
  void describe() const;

 private:
  void make_plan(Range slices);
  void require_scratch(const Layout& layout) const;

  Session& session_;
  const Options& options_;
  Subproblem whole_;
  TransportKind transport_;
  Index ranks_ = 1;
  std::optional<Planner> planner_;
  std::optional<Plan> plan_;
  std::optional<Layout> layout_;
};

}  // namespace strata
