// MLEM: x *= A^T (b / A x) / (A^T 1). It is written as x *= 1 + C A^T (b / A x - 1), which is the same
// without subsets, and with them needs no A^T 1 for each.
#pragma once

#include "solvers/subset_solver.hpp"

namespace strata {

class Mlem final : public SubsetSolver {
 public:
  static Needs needs(const IterativeSettings& settings);

  Mlem(LinearSystem system, const IterativeSettings& settings);

  void prepare(Array& measured) override;
  void start(Start from) override;
  double iterate() override;

 private:
  void step(Index subset) override;

  /// To `share` of what one iteration without subsets makes of a uniform volume. Returns the misfit of zero.
  double raise_volume(double share);

  Array update_;  ///< zero between steps
  bool volume_is_zero_ = false;
};

}  // namespace strata
