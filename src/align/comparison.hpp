// Judges a geometry that was found against the nominal one. It solves from zero with each of the two, in the
// same way, so the comparison does not favour the one that the search's own volume was fitted to.
#pragma once

#include "align/joint_fit.hpp"

namespace strata::internal {

/// Each pair has the nominal geometry's entry first.
struct GeometryComparison {
  bool fits_better = false;
  std::array<double, 2> residuals{};  ///< see JointFit::residual()
  Extent slices_extent{};
  std::vector<float> slices{};
};

/// Collective. `freedom` is how many numbers were fitted, each of which lowers the misfit a little by chance.
GeometryComparison compare_geometries(const FitContext& context, const CoarseViews& views,
                                      const TrialGeometry& nominal, const TrialGeometry& found,
                                      ObjectModel model, Index freedom);

}  // namespace strata::internal
