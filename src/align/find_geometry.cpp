#include "align/find_geometry.hpp"

#include <algorithm>

#include "align/first_guess.hpp"
#include "align/object_position.hpp"
#include "align/uncertainty.hpp"

namespace strata::internal {
namespace {

/// A fit ends when the images move by less than this share of its pixels in ten iterations.
constexpr double kSettledMove = 0.004;
/// A constant is left alone if the images would move by less than this, in pixels.
constexpr double kLeastEffect = 0.05;

/// The slow movements are found on the coarse levels, where iterations cost little.
Index most_iterations(const CoarseViews& level, bool refines_coarser) {
  return !refines_coarser ? 300 : level.factor == 1 ? 30 : level.side() <= kWidestLongLevel ? 100 : 50;
}

class GeometryFinder {
 public:
  GeometryFinder(const FitContext& context, const LoadViews& load, const GeometrySearch& search)
      : context_(context), search_(search), pyramid_(context, load, search), found_{search.stated} {}

  FoundGeometry run() {
    const CoarseViews& finest = pyramid_.levels().back();
    start();
    refine();
    const Index views = geometry_.view_count();
    const auto own = std::ranges::count(unknowns_, nullptr, &Unknown::constant);
    // Settling the poses has moved the object, perhaps out of its box.
    if (search_.finds_shifts) model_.box.reset();
    found_.comparison = compare_geometries(context_, finest, search_.nominal, geometry_, model_,
                                           own * (views - 1) + count_of(unknowns_));
    found_.factor = finest.factor;
    found_.is_short_of_memory = found_.is_short_of_memory || pyramid_.is_short_of_memory();
    return found_;
  }

 private:
  /// Finds a geometry that is right to a pixel of the coarsest level, and the model that suits the object.
  void start() {
    const CoarseViews& coarsest = pyramid_.levels().front();
    const FirstGuess guess = first_guess(context_, pyramid_, search_);
    geometry_ = guess.geometry;
    found_.other_roll = guess.other_roll;
    constants_ = shown_by(search_.constants_for(geometry_), pyramid_.levels().back().extent());
    unknowns_ = search_.unknowns_with(constants_);
    const Unknowns first = shown_by(search_.first_unknowns(geometry_), coarsest.extent());
    JointFit(context_, coarsest, geometry_, kAnyObject, first).iterate(geometry_, first, {20});
    if (search_.finds_shifts) geometry_ = with_settled_object(geometry_, {}, false);
    model_ = narrowest_model(
        context_, pyramid_.gathered(coarsest), geometry_, first, [&](const ObjectModel& model) {
          const Index bytes = JointFit::bytes_needed(geometry_, pyramid_.levels().back(), model, unknowns_);
          const bool has_room =
              context_.ranks.all(bytes + context_.backend.bytes_held() <= search_.memory_bytes);
          found_.is_short_of_memory = !has_room;
          return has_room;
        });
  }

  /// Fits each level in turn.
  void refine() {
    constexpr Index kProbedSide = 63;
    std::optional<HostVolume> volume;
    std::vector<double> inflations;
    for (const CoarseViews& level : pyramid_.levels()) {
      const TrialGeometry coarser = search_.settled(geometry_, constants_);
      JointFit fit(context_, level, geometry_, model_, unknowns_);
      if (volume) fit.restart(&*volume);
      fit.iterate(geometry_, shown_by(unknowns_, level.extent()),
                  {most_iterations(level, volume.has_value()), kSettledMove});
      if (search_.report) search_.report(level.factor, fit.residual());
      if (&level == &pyramid_.level_within(kProbedSide))
        inflations = variance_inflations(fit, geometry_, constants_);
      if (&level == &pyramid_.levels().back())
        return finish(fit, inflations, volume ? std::optional(coarser) : std::nullopt);
      volume = fit.volume();
      if (const auto box = model_.is_positive ? box_around(*volume, context_.ranks) : std::nullopt)
        model_.box = box;
    }
  }

  /// `coarser` is the result of the level before, if there is one.
  void finish(JointFit& fit, const std::vector<double>& inflations,
              const std::optional<TrialGeometry>& coarser) {
    constexpr double kWidestUncertainty = 2;  // pixels of the finest level
    const std::vector<double> deviations = deviations_of(fit, geometry_, constants_, inflations);
    const TrialGeometry best = search_.settled(geometry_, constants_);
    const TrialGeometry& earlier = coarser ? *coarser : best;
    found_.last_change = distance_between(
        best, earlier, shown_by(search_.unknowns_with({}), pyramid_.levels().front().extent()));
    for (std::size_t i = 0; i < constants_.size(); ++i) {
      const Unknown& constant = constants_[i];
      const double reach = constant.reach(best);
      const double value = constant.value_in(best);
      // A value that still changes from level to level is taken to be half that change from the truth.
      const bool has_strayed =
          constant.constant == &Orbit::detector_slant && std::abs(value) > 0.9 * kSteepestFittedSlant;
      const double uncertainty =
          has_strayed ? INFINITY : std::hypot(deviations[i], (value - constant.value_in(earlier)) / 2);
      const double change = std::abs(value - constant.value_in(search_.stated));
      const bool is_narrow = uncertainty * reach < kWidestUncertainty * static_cast<double>(fit.factor());
      // An axis that nobody has stated has no value to go back to.
      const bool is_applied = (change > 2 * uncertainty && change * reach > kLeastEffect) ||
                              (search_.finds_axis && i == 0 && is_narrow);
      const double scatter =
          search_.is_mean_of_poses(constant) ? scatter_of_mean(best, constant, inflations[i]) : 0;
      found_.constants.push_back({constant, value,
                                  is_narrow || is_applied ? std::hypot(uncertainty, scatter) : INFINITY,
                                  is_applied});
    }
    const bool holds = undo_unapplied(fit);
    geometry_ = search_.settled(geometry_, constants_);
    for (FoundConstant& constant : found_.constants) {
      constant.is_applied = constant.is_applied || !holds;
      if (constant.is_applied) constant.value = constant.unknown.value_in(geometry_);
    }
  }

  /// Puts each constant that is not to be applied back to its stated value, and fits the others again. Each
  /// of two constants may be uncertain while the two together are not. If the fit gets worse, this therefore
  /// changes nothing and returns false.
  bool undo_unapplied(JointFit& fit) {
    constexpr Index kIterations = 30;
    TrialGeometry undone = geometry_;
    Unknowns kept;
    for (const FoundConstant& constant : found_.constants) {
      const Unknown& unknown = constant.unknown;
      if (constant.is_applied) {
        kept.push_back(unknown);
      } else if (std::ranges::count(unknowns_, unknown) > 0) {
        unknown.add_to(undone, unknown.value_in(search_.stated) - unknown.value_in(undone));
      }
    }
    if (distance_between(undone, geometry_, unknowns_) > kLeastEffect / 2) {
      const double allowed = fit.cost() + fit.misfit() / 4;
      fit.iterate(undone, shown_by(search_.unknowns_with(kept), pyramid_.levels().back().extent()),
                  {kIterations, kSettledMove});
      if (fit.cost() > allowed) return false;
    }
    geometry_ = undone;
    constants_ = kept;
    return true;
  }

  FitContext context_;
  const GeometrySearch& search_;
  ViewPyramid pyramid_;
  FoundGeometry found_;
  TrialGeometry& geometry_ = found_.geometry;
  Unknowns constants_, unknowns_;
  ObjectModel model_ = kAnyObject;
};

}  // namespace

FoundGeometry find_geometry(const FitContext& context, const LoadViews& load, const GeometrySearch& search) {
  return GeometryFinder(context, load, search).run();
}

}  // namespace strata::internal
