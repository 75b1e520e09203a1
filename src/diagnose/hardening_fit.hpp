// Fits the polynomial that undoes beam hardening, from one slice of the scan itself.
//
// Filtered back-projection is linear, so the slice of c1 b + c2 b^2 + c3 b^3 is the same sum of the slices of
// b, b^2 and b^3. The factors are those that make the slice most uniform within each of its regions, which
// edges separate. A region's own level is free, so a second material is not taken for cupping.
#pragma once

#include "diagnose/trial_slice.hpp"

namespace strata::internal {

struct HardeningFit {
  std::vector<double> polynomial;  ///< from the factor of b on, which is 1; empty if no fit helps
  double cupping = 0;  ///< the most by which the fit raises one part of the object against another
  /// The deviation within the regions over the object's mean, before the fit and after it. 0 without regions.
  std::array<double, 2> unevenness{};
};

/// `highest` is the greatest line integral in the whole scan, up to which the polynomial must rise.
HardeningFit fit_hardening(const TrialSlice& trial, const CorrectedViews& sinograms, double highest,
                           Backend& backend);

}  // namespace strata::internal
