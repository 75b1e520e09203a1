// Gives any evenly spaced circular scan the symmetry of quarter turns (quarter_turns.hpp). The orbit is cut
// into four runs of views, which start as near to a quarter turn apart as the spacing allows. Run t then
// equals the first run, the base views, turned by t quarter turns and a small excess. So its views are the
// base views' projections of a copy of the volume that is turned back by that much.
#pragma once

#include <array>
#include <optional>

#include "geometry/quarter_turns.hpp"

namespace strata::internal {

class OrbitRuns {
 public:
  static constexpr int kRuns = 4;

  /// The parameter a of the cubic convolution that turns the volume, and of that which turns the
  /// back-projections back. With the usual -1/2, the blur leaves SIRT's result up to 14% further from the
  /// truth.
  static constexpr float kForwardSlope = -1.2F;
  static constexpr float kBackSlope = -0.9F;

  /// Returns nothing unless all views are one view, turned about the grid's axis by multiples of one step.
  /// Views may be missing or repeated.
  static std::optional<OrbitRuns> of(const Subproblem& whole);

  /// The square grid of the turned copies. It has the slices of the volume, and room for its turned corners.
  const Grid& canvas() const { return canvas_; }

  /// The degrees by which a run is turned beyond its quarter turns. That is at most half a step.
  double excess(int run) const { return static_cast<double>(start_of(run)) * step_ - 90. * run; }

  struct Place {
    int run;
    Index step;  ///< counted from the run's start
  };

  /// `view` must be one of the whole problem's.
  Place place_of(const View& view) const;
  View base_view(Index step) const;

  /// The sets of a part of the whole problem. Their base views look at the canvas.
  QuarterTurns sets_of(const Subproblem& part) const;

  /// `geometry` with each view replaced by its base view.
  ScanGeometry with_base_views(ScanGeometry geometry) const;

 private:
  OrbitRuns() = default;

  Index start_of(int run) const { return std::llround(90. * run / step_); }
  View turned(double angle) const;

  Beam beam_ = Beam::cone;
  Grid canvas_;
  View first_;        ///< the view at step 0
  double step_ = 0;   ///< in degrees, and positive
  Index steps_ = 0;   ///< one more than the last view's step
  double slack_ = 0;  ///< the most degrees by which a view may be off its step
};

}  // namespace strata::internal
