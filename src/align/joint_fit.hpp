// Fits a volume x and the unknowns g of the geometry to the views b together, at one resolution. It minimises
//
//   (b(g) - A(g) x - background)^T W (b(g) - A(g) x - background) / 2 + strength TV(x),
//
// where b(g) are the views resampled onto the upright frame, W is the ramp (view_matcher.hpp), and each
// view's background is a polynomial. Each iteration projects the volume, takes one Gauss-Newton step for g
// and the backgrounds, and then one step of FISTA for x.
//
// A volume can imitate most of any movement that changes slowly from view to view, so plain alternation would
// take thousands of rounds to find such movements. FISTA's momentum carries the volume and the geometry along
// them together. Total variation makes the imitation costly, and is what reveals these movements at all in a
// truncated object.
#pragma once

#include "align/object_box.hpp"
#include "align/pose_equations.hpp"
#include "align/tv_volume.hpp"
#include "align/upright_frame.hpp"

namespace strata::internal {

/// What a fit assumes of the object.
struct ObjectModel {
  double widening;        ///< the grid's width over the field's
  int background_degree;  ///< of each view's polynomial
  bool is_positive;
  std::optional<ObjectBox> box{};  ///< outside which there is nothing
};

/// The model that suits any object: one that may be wider than the field, before any smooth background.
inline constexpr ObjectModel kAnyObject{1.5, 3, false};

/// Collective. Replaces each rank's poses by their sums over the ranks.
void sum_over_ranks(const Communicator& ranks, std::vector<ViewPose>& poses);

/// A level of more pixels a side than this is fitted for only a few tens of iterations.
inline constexpr Index kWidestLongLevel = 80;

/// How long a fit goes on.
struct Effort {
  Index iterations;
  /// It ends sooner once ten iterations move the images by less than this, in the fit's own pixels.
  double tolerance = 0;
};

/// Every method is collective. It keeps references to the context's members and to `views`, which are this
/// rank's.
class JointFit {
 public:
  /// The memory that a rank needs for a fit.
  static Index bytes_needed(const TrialGeometry& geometry, const CoarseViews& views, const ObjectModel& model,
                            const Unknowns& unknowns);

  /// `geometry` places the frame, and `unknowns` are all that will be fitted. The volume starts at zero. The
  /// strength of total variation follows from the views, unless it is given.
  JointFit(const FitContext& context, const CoarseViews& views, const TrialGeometry& geometry,
           const ObjectModel& model, const Unknowns& unknowns, std::optional<double> strength = std::nullopt);

  /// Starts again from a volume, or from zero if that is null.
  void restart(const HostVolume* from);

  /// Improves the volume, and the `unknowns` in `geometry`. Those of the views must be listed first.
  void iterate(TrialGeometry& geometry, const Unknowns& unknowns, Effort effort);

  /// For each of the `constants`, the slope of the objective after the latest iteration. With `curvatures`,
  /// it also gives what their second derivatives would be if the volume were held still.
  std::vector<double> slopes(const TrialGeometry& geometry, const Unknowns& constants,
                             std::vector<double>* curvatures = nullptr);

  Index factor() const { return views_.factor; }
  double strength() const { return strength_; }
  /// Twice the first term of the objective, after the latest iteration.
  double misfit() const { return misfit_; }
  /// Twice the objective.
  double cost() { return misfit_ + 2 * strength_ * volume_.value().measures().variation; }
  /// The cost over the misfit of an empty volume.
  double relative_cost() { return energy_ > 0 ? cost() / energy_ : 0; }
  /// The share of the views that is left unexplained, as a root mean square.
  double residual() const { return energy_ > 0 ? std::sqrt(greater(misfit_, 0.) / energy_) : 0; }
  /// How many independent samples the views of all ranks are worth.
  double samples() const { return samples_; }
  HostVolume volume() const { return volume_.value().to_host(); }

 private:
  std::unique_ptr<Projector> projector_for(const TrialGeometry& geometry) const;
  void set_rays(const TrialGeometry& geometry);
  void project(Projector* projector, float* to);
  std::vector<DetectorMap<float>> maps_of(const TrialGeometry& geometry) const;
  void find_step_length();
  TermsOfViews column_of(const Unknown& unknown, const TrialGeometry& geometry);
  PoseEquations background_equations(const Unknowns& unknowns);
  void linearise(PoseEquations& equations, const TrialGeometry& geometry, const Unknowns& unknowns);
  void step_geometry(const PoseEquations& equations, TrialGeometry& geometry, const Unknowns& unknowns);
  void run_fista(TrialGeometry& geometry, const Unknowns& unknowns, Effort effort);
  void share_poses(TrialGeometry& geometry) const;

  FitContext context_;
  const CoarseViews& views_;
  ObjectModel model_;
  UprightFrame frame_;
  Unknowns source_unknowns_;  ///< each has a derivative image, in this order
  std::optional<TvVolume> volume_;
  std::optional<ViewMatcher> matcher_;
  ScanGeometry rays_;  ///< that the projector has
  Tile tile_;
  std::unique_ptr<Projector> projector_;
  TermsOfViews backgrounds_;
  bool is_empty_ = true;
  double step_ = 1, strength_ = 0, misfit_ = 0, energy_ = 0, samples_ = 0;
};

}  // namespace strata::internal
