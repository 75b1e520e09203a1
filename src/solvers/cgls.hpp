// CGLS: the conjugate-gradient method on the normal equations of the least-squares problem
//
//   minimise  sum w (b - A x)^2 + (damping * voxel)^2 sum x^2,
//
// where w are the ray weights and `voxel` is the voxel size. The comments use r = b - A x for the residual, s
// for the negative gradient, and p for the search direction.
#pragma once

#include "solvers/iterative_solver.hpp"

namespace strata::internal {

class Cgls final : public IterativeSolver {
 public:
  static Requirements requirements(const IterativeSettings& /*settings*/) {
    return {.volumes = 3,
            .scans = 3,
            .rounded_scans = 2,
            .bytes_per_view = sizeof(ViewRays),
            .operands = 2,
            .volume_passes = 11,
            .scan_passes = 5,
            .joins_directions = false};
  }

  Cgls(LinearSystem system, const IterativeSettings& settings);

  void prepare(Array& measured) override;
  void start(Start from) override;
  double iterate() override;
  double misfit() override { return misfit_; }
  bool has_converged() const override { return converged_ != 0; }
  SolverState state() override;

 private:
  /// Computes r = from - step q, where q is in projection(), and then overwrites q with w r.
  void advance_residual(const Array& from, double step);

  Array direction_;  ///< p, divided by the norm of the latest gradient
  Array gradient_;   ///< s; it is zero between iterations
  Array residual_;   ///< r; not in state(), since it follows from the volume
  double gradient_norm_ = 0;
  double converged_ = 0;  ///< 0 or 1; a double so that state() can list it
  double misfit_ = 0;
  double least_gain_ = 0;  ///< an iteration that lowers the objective by no more than this has converged
};

}  // namespace strata::internal
