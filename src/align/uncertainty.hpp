// Estimates how well the views determine the constants of the geometry.
//
// The cost rises steeply with a wrong constant while the volume is held still, but far less once the volume
// has adapted, and only that says what the data determine. It is measured by moving each constant a little
// and fitting the volume again.
#pragma once

#include "align/joint_fit.hpp"

namespace strata::internal {

/// Collective. For each constant, the factor by which its variance grows when the volume and the other
/// constants may adapt. `fit` must have converged at `geometry`, and is left so.
std::vector<double> variance_inflations(JointFit& fit, const TrialGeometry& geometry,
                                        const Unknowns& constants);

/// Collective. The standard deviations of the constants, from a converged fit at any resolution. The first
/// constant must be the position of the axis.
std::vector<double> deviations_of(JointFit& fit, const TrialGeometry& geometry, const Unknowns& constants,
                                  const std::vector<double>& inflations);

/// The standard deviation of a constant that is the mean of a member of scattered poses.
double scatter_of_mean(const TrialGeometry& geometry, const Unknown& constant, double inflation);

}  // namespace strata::internal
