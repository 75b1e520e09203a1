// The observers that record a solve's residuals, end it early, time it, and report its progress. The one that
// writes checkpoints is in checkpoint_observer.hpp.
#pragma once

#include "io/checkpoint_file.hpp"
#include "pipeline/solve.hpp"

namespace strata::internal {

/// Records the misfit of each iteration, and fails the run if one is not finite. It must come before the
/// observers that read it.
///
/// An iteration returns the misfit of the volume that it began with. So the residual of iteration n is known
/// only after iteration n + 1, and the last one costs a forward projection of its own.
class ResidualHistory final : public SolveObserver {
 public:
  /// `resumed` is a checkpoint's record of the run so far, or empty.
  explicit ResidualHistory(RunState resumed) : run_(std::move(resumed)) {}

  void on_start(const SolveState& state) override;
  void on_iteration(const SolveState& state) override;
  void on_end(const SolveState& state) override;

  const RunState& run() const { return run_; }
  /// |b - A x| / |b| of the current block, after `iteration` iterations.
  double residual(Index iteration) const;
  /// The same over all finished blocks, after each iteration.
  std::vector<double> residuals() const;

 private:
  RunState run_;
  double misfit_of_zero_ = 0;
};

/// Ends the iterations when the solver says that more would change nothing that matters.
class ConvergenceRule final : public SolveObserver {
 public:
  const char* reason_to_end(const SolveState& state) override {
    return state.solver.has_converged() ? "as more would change nothing" : nullptr;
  }
};

/// Ends the iterations when the residual is down to the user's tolerance, or when one more would overrun the
/// user's time limit.
class UserLimits final : public SolveObserver {
 public:
  UserLimits(const SolverConfig& solver, const ResidualHistory& history)
      : tolerance_(solver.tolerance), time_limit_(seconds_in(solver.time_limit)), history_(history) {}

  void on_start(const SolveState& /*state*/) override { since_start_ = {}; }
  const char* reason_to_end(const SolveState& state) override;

 private:
  std::optional<double> tolerance_;
  std::optional<double> time_limit_;
  const ResidualHistory& history_;
  Stopwatch since_start_;
};

/// Puts the time and the traffic of an iteration into the session's statistics.
class IterationTimer final : public SolveObserver {
 public:
  void on_start(const SolveState& state) override;
  void on_iteration(const SolveState& state) override;
  void on_end(const SolveState& state) override;

  /// The time of all blocks so far, without their loading and delivery.
  double seconds_solving() const { return seconds_solving_; }

 private:
  Stopwatch since_start_;
  double checkpoint_seconds_at_start_ = 0;
  double seconds_solving_ = 0;
};

/// Logs what the solver found in the data, the progress of its iterations, and why they ended early.
class ProgressLog final : public SolveObserver {
 public:
  ProgressLog(const Method& method, const ResidualHistory& history) : method_(method), history_(history) {}

  void on_start(const SolveState& state) override;
  void on_iteration(const SolveState& state) override;
  void on_end(const SolveState& state) override;

 private:
  const Method& method_;
  const ResidualHistory& history_;
  std::optional<Progress> progress_;
};

}  // namespace strata::internal
