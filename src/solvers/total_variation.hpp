// Least squares with isotropic total variation in 3D, |b - A x|^2_w / 2 + strength |D x|, by proximal
// gradient steps. Each proximal step takes up its dual where the last one left it, so a few ascents are
// enough.
#pragma once

#include "solvers/subset_solver.hpp"

namespace strata {

class TotalVariation final : public SubsetSolver {
 public:
  static Needs needs(const IterativeSettings& settings);

  TotalVariation(LinearSystem system, const IterativeSettings& settings);

  void prepare(Array& measured) override;
  void start(Start from) override;
  std::string findings() const override;
  SolverState state() override;

 private:
  void step(Index subset) override;
  void find_strength();
  void find_primal(Array& output);
  void ascend_dual();
  float strength_of_subset() const {
    return static_cast<float>(strength_ / static_cast<double>(settings().subsets));
  }

  std::array<Array, 3> dual_;
  Array primal_;
  Array dual_halo_;    ///< of its z component, before the slab
  Array primal_halo_;  ///< after the slab
  Array weights_halo_;
  double noise_ = 0;
  double strength_ = 0;
};

}  // namespace strata
