// Conjugate gradients on the normal equations of |b - A x|^2_w + (damping * voxel)^2 |x|^2.
#pragma once

#include "solvers/iterative_solver.hpp"

namespace strata {

class Cgls final : public IterativeSolver {
 public:
  static Needs needs(const IterativeSettings& /*settings*/) {
    return {.volumes = 3, .scans = 3, .bytes_per_view = sizeof(ViewRays), .operands = 2, .volume_passes = 11};
  }

  Cgls(LinearSystem system, const IterativeSettings& settings);

  void prepare(Array& measured) override;
  void start(Start from) override;
  double iterate() override;
  double misfit() override { return misfit_; }
  bool has_converged() const override { return converged_ != 0; }
  SolverState state() override;

 private:
  /// r = from - step q, and q = w r, where q is the projection.
  void advance_residual(const Array& from, double step);

  Array direction_;  ///< p, over the norm of the latest gradient
  Array gradient_;   ///< zero between iterations
  Array residual_;   ///< not in the state, since it follows from the volume
  double gradient_norm_ = 0;
  double converged_ = 0;
  double misfit_ = 0;
  double least_gain_ = 0;
};

}  // namespace strata
