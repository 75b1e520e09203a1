// A benchmark problem, planned for the ranks, with white noise in place of files.
#pragma once

#include "app/distributed_problem.hpp"
#include "app/solver_choice.hpp"

namespace strata {

/// Where a rank's array lies in the whole one.
struct Placement {
  std::vector<Index> planes;
  Index first_row;
  Extent whole;
};

Placement volume_placement(const DistributedProblem& problem);
Placement scan_placement(const DistributedProblem& problem, const ScanGeometry& whole);

/// Each element gets `mean` plus the white_noise of its index in the whole array.
void fill_noise(Store& store, Array& array, const Placement& placement, float mean);

/// Every method is collective, apart from the accessors.
class BenchSession {
 public:
  BenchSession(const Communicator& world, Options options);

  Session& session() { return session_; }
  SharedPlanner& planner() { return *planner_; }
  const Options& options() const { return options_; }
  const Setup& setup() const { return setup_; }
  Index repeats() const { return repeats_; }

  /// Calls `use` with the solver on noise, once it is past its first iteration, which may be shorter than the
  /// rest.
  void with_solver(DistributedProblem& problem, const std::function<void(Solver&)>& use);

 private:
  Options options_;
  Session session_;
  Index repeats_;
  Setup setup_;
  Method method_;
  std::optional<SharedPlanner> planner_;
};

}  // namespace strata
