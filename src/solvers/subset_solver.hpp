// Methods whose iteration is a step for each ordered subset, of a length C that each voxel has for itself.
#pragma once

#include "solvers/iterative_solver.hpp"

namespace strata {

class SubsetSolver : public IterativeSolver {
 public:
  void prepare(Array& measured) override;
  void start(Start from) override;
  double iterate() override;
  SolverState state() override;

 protected:
  /// C is 1 / (A^T w), or for least squares 1 / (A^T w A 1). Of the subsets, the one that sees a voxel most
  /// sets it, so one array serves all and no step is too long.
  enum class Steps { by_coverage, by_curvature };

  /// With the measured scan.
  static Needs shared_needs(const IterativeSettings& settings, Steps steps);

  SubsetSolver(LinearSystem system, const IterativeSettings& settings, Steps steps);

  const Weights& weights() const { return weights_; }

  /// It adds the subset's misfit to the tally.
  virtual void step(Index subset) = 0;

 private:
  void keep_larger_coverage(const Piece& piece);

  Steps steps_;
  Weights weights_;
  Array weight_slices_;
  std::optional<Array> previous_;  ///< with momentum
  double iterations_ = 0;
};

}  // namespace strata
