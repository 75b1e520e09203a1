// SIRT, and with subsets OS-SART: x += lambda C A^T R (b - A x), with R = 1 / (A 1) and C = 1 / (A^T 1).
#pragma once

#include "solvers/subset_solver.hpp"

namespace strata {

class Sirt final : public SubsetSolver {
 public:
  static Needs needs(const IterativeSettings& settings);

  Sirt(LinearSystem system, const IterativeSettings& settings)
      : SubsetSolver(std::move(system), settings, Steps::by_coverage) {}

  void start(Start from) override;

 private:
  void step(Index subset) override;

  bool volume_is_zero_ = false;
};

}  // namespace strata
