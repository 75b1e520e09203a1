// Compares a rank's views with projections on a back end (see alignment_operations.hpp).
//
// A residual r is measured by r^T W r, with W = M F M. M is the mask of the pixels that were measured, and F
// is the ramp filter along the rows. The ramp makes A^T W A nearly the identity, so a fit needs few
// iterations, and it gives edges more weight than backgrounds.
#pragma once

#include "align/coarse_views.hpp"

namespace strata::internal {

/// One BasisTerms for each of a rank's views.
using TermsOfViews = std::vector<BasisTerms>;

class ViewMatcher {
 public:
  /// The arrays of the frame's size that it holds, besides the derivatives.
  static constexpr Index kArrays = 5;

  /// `frame` is the detector on which they are compared. Above `shared_band`, in cycles per pixel, the ramp
  /// stays level. The matcher keeps a reference to `views`.
  ViewMatcher(Backend& backend, const CoarseViews& views, Detector frame, double shared_band,
              Index derivatives);

  Extent extent() const { return extent_; }
  float* projection() { return projection_.data(); }
  float* derivative(Index number) { return derivatives_.at(number).data(); }
  /// Any work may use this array between two calls.
  float* scratch() { return residual_.data(); }

  /// Resamples the views onto the frame. `maps` lead from the frame's pixels to theirs.
  void warp(const std::vector<DetectorMap<float>>& maps);
  /// Replaces the resampled views by zeros, and keeps their mask.
  void blank() { fill(backend_, measured_.data(), extent_, 0); }

  /// Sets weighted() to W r. The residual r is the sum of `terms`, plus the views less the projection if
  /// `with_views`.
  void weigh(const TermsOfViews& terms, bool with_views);
  const float* weighted() const { return weighted_.data(); }
  /// r^T W r of the latest weigh().
  double misfit();

  /// The sum over each view of weighted() times each basis term.
  TermsOfViews moments();

 private:
  BasisImages images() const;

  Backend& backend_;
  const CoarseViews& views_;
  Extent extent_;
  Buffer<float> measured_, mask_, projection_, residual_, weighted_;
  std::vector<Buffer<float>> derivatives_;
  Buffer<float> ramp_, column_sums_;
  Buffer<DetectorMap<float>> maps_;
  Buffer<BasisTerms> terms_;
  ReductionBuffer sums_;
};

double dot(const BasisTerms& one, const BasisTerms& other);
void add_scaled(BasisTerms& sum, double factor, const BasisTerms& more);

}  // namespace strata::internal
