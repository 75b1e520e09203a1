// Least squares with an isotropic total-variation penalty in 3D:
//
//   minimise  sum w (b - A x)^2 / 2 + strength sum |D x|,
//
// where w are the ray weights and D is the gradient by forward differences. Each subset takes a gradient step
// on the first term, and then a proximal step on the second, which is solved by ascent on its dual variable
// (see tv_operations.hpp). The dual is kept from one proximal step to the next, so a few ascent steps are
// enough.
#pragma once

#include "solvers/subset_solver.hpp"

namespace strata::internal {

class TotalVariation final : public SubsetSolver {
 public:
  static Requirements requirements(const IterativeSettings& settings);

  TotalVariation(LinearSystem system, const IterativeSettings& settings);

  void prepare(Array& measured) override;
  void start(Start from) override;
  std::string findings() const override;
  SolverState state() override;

 private:
  /// It is numbered after those of the base class, which are read less often.
  Array side_volume(Index number) const;
  void step(Index subset) override;
  void find_primal(Array& output);
  void ascend_dual();
  float strength_of_subset() const {
    return static_cast<float>(settings().strength * noise_.strength /
                              static_cast<double>(settings().subsets));
  }

  std::array<Array, 3> dual_;  ///< the components along x, y and z
  Array primal_;               ///< the volume that follows from the current dual
  Array dual_halo_;            ///< the slice of dual_[2] before the slab
  Array primal_halo_;          ///< the slice of primal_ after the slab
  Array weights_halo_;         ///< the slice of the voxel weights after the slab
  NoiseLevel noise_;
};

}  // namespace strata::internal
