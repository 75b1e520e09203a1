// Chooses the detector and the grid on which a fit compares views with projections.
//
// The detector is upright, has no slant, and stays where it is while the fit goes on. The measured views are
// resampled onto it, so the projector changes only when the rays do, and a circular scan keeps its fastest
// kernel however its images are shifted or rolled.
#pragma once

#include "align/coarse_views.hpp"
#include "align/trial_geometry.hpp"

namespace strata::internal {

class UprightFrame {
 public:
  /// The detector covers the measured one at its mean position in `geometry`. The frame keeps a reference to
  /// `views`, and has their pixel size.
  UprightFrame(const TrialGeometry& geometry, const CoarseViews& views);

  Detector detector() const { return detector_; }

  /// The frame's detector in each of the views, with the rays of `geometry`.
  ScanGeometry geometry_with(const TrialGeometry& geometry) const {
    return on_frame(views_.geometry_from(uprighted(geometry)));
  }

  /// The grid that covers the field, `widening` times as wide if the source leaves room for that.
  Grid grid(double widening) const;

  /// The frequency, in cycles per pixel, up to which neighbouring views share their information about the
  /// object (Crowther's limit). It is at most 1/2.
  double shared_band() const;

 private:
  /// At the measured resolution.
  ScanGeometry uprighted(const TrialGeometry& geometry) const;
  ScanGeometry on_frame(ScanGeometry coarse) const;

  const CoarseViews& views_;
  TrialGeometry base_;
  Detector detector_;
  double across_ = 0;  ///< the frame's middle, in coarse pixels from that of the upright detector
  double down_ = 0;
};

}  // namespace strata::internal
