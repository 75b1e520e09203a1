// Finds the direction of a parallel beam's rotation axis on the detector, however the views are shifted.
//
// By the Fourier slice theorem, the transforms of all views agree along one line, which has the direction of
// the axis. A shift changes only a transform's phase, so the magnitudes are compared.
#pragma once

#include "align/coarse_views.hpp"
#include "align/trial_geometry.hpp"

namespace strata::internal {

/// Rolls are in degrees, and within a quarter turn of the orbit's own, since the axis's sense cannot be
/// found.
struct CommonLine {
  double best_roll;
  double nearby_roll;  ///< the best one that is close to the orbit's own
  bool is_clear;       ///< whether the best is far better than the nearby one
};

/// Nothing if no direction stands out. `geometry` must be an orbit.
std::optional<CommonLine> find_common_line(const SmallViews& views, const TrialGeometry& geometry);

}  // namespace strata::internal
