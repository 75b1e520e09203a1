#include "align/first_guess.hpp"

#include <algorithm>

#include "align/common_line.hpp"
#include "align/first_shifts.hpp"
#include "align/object_position.hpp"
#include "core/statistics.hpp"
#include "geometry/angles.hpp"

namespace strata::internal {
namespace {

/// A sample of the views, on which each rank makes fits of its own.
class Trials {
 public:
  Trials(const FitContext& context, const SmallViews& small, const TrialGeometry& geometry, Unknowns unknowns)
      : ranks_(context.ranks), own_{context.backend, alone_}, unknowns_(std::move(unknowns)) {
    constexpr Index kMostViews = 64;
    const std::vector<Index> order = geometry.neighbour_order();
    // A helix needs as many views in each of its turns.
    const double turns =
        geometry.orbit && geometry.orbit->helix_pitch != 0 ? span_of(geometry.orbit->angles) / 360 : 1;
    const Index stride = divide_up(count_of(order), std::llround(kMostViews * greater(turns / 2, 1.)));
    std::vector<Index> sample;
    for (Index place = stride / 2; place < count_of(order); place += stride) sample.push_back(order[place]);
    ranks_.collective_try([&] {
      views_ = small.on(context.backend, sample);
      strength_ = JointFit(own_, views_, geometry, kAnyObject, unknowns_).strength();
    });
  }

  struct Outcome {
    double cost;
    double relative_cost;
    double misfit;
  };

  /// `describe(i)` returns the geometry and the model of a trial.
  template <class Describe>
  std::vector<Outcome> outcomes(Index count, Index iterations, Describe describe) {
    std::vector<double> numbers(3 * count);
    ranks_.collective_try([&] {
      for (Index i = ranks_.rank(); i < count; i += ranks_.size()) {
        auto [geometry, model] = describe(i);
        JointFit fit(own_, views_, geometry, model, unknowns_, strength_);
        fit.iterate(geometry, unknowns_, {iterations});
        numbers[3 * i] = fit.cost();
        numbers[3 * i + 1] = fit.relative_cost();
        numbers[3 * i + 2] = fit.misfit();
      }
    });
    ranks_.sum_in_place(numbers);
    std::vector<Outcome> result;
    for (Index i = 0; i < count; ++i)
      result.push_back({numbers[3 * i], numbers[3 * i + 1], numbers[3 * i + 2]});
    return result;
  }

  /// The share of the views that each candidate leaves unexplained. Candidates differ in the pixels that fall
  /// on their frames, so their costs alone cannot be compared.
  std::vector<double> scores(const std::vector<TrialGeometry>& candidates) {
    constexpr Index kIterations = 10;
    const auto found = outcomes(count_of(candidates), kIterations,
                                [&](Index i) { return std::pair(candidates[i], kAnyObject); });
    return tabulate(count_of(found), [&](Index i) { return found[i].relative_cost; });
  }

 private:
  const Communicator& ranks_;
  Communicator alone_ = Communicator::alone();
  FitContext own_;
  Unknowns unknowns_;
  CoarseViews views_;
  double strength_ = 0;
};

struct Scored {
  TrialGeometry geometry;
  double score = INFINITY;
};

/// Replaces `best` by any candidate whose score is below `margin` times its own. Returns whether it did.
bool improve(Scored& best, Trials& trials, const std::vector<TrialGeometry>& candidates, double margin) {
  const std::vector<double> scores = trials.scores(candidates);
  const auto lowest = std::ranges::min_element(scores);
  if (lowest == scores.end() || !(*lowest < margin * best.score)) return false;
  best = {candidates[lowest - scores.begin()], *lowest};
  return true;
}

/// `geometry` with shifts that are `places` less what a movement of the object explains.
TrialGeometry shifted_by(TrialGeometry geometry, const ViewPlaces& places) {
  for (Index view = 0; view < geometry.view_count(); ++view) {
    geometry.poses[view].column = places[view].column;
    geometry.poses[view].row = places[view].row;
  }
  return with_settled_object(std::move(geometry), {}, false);
}

/// `places`, which are counted from the detector's middle, as counted from where `geometry` has the axis.
ViewPlaces from_axis(TrialGeometry geometry, ViewPlaces places) {
  geometry.poses = turns_of(geometry.poses);
  const ScanGeometry views = geometry.geometry();
  const Grid point{1, 1, 1, 1, geometry.pivots.axis.point};
  for (Index view = 0; view < count_of(places); ++view) {
    const Hit<double> axis = pixel_map<double>(views.beam, views.views[view], views.detector, point)(0, 0, 0);
    places[view].column += middle(views.detector.columns) - axis.column;
    places[view].row += middle(views.detector.rows) - axis.row;
  }
  return places;
}

/// What the images alone say. Rank 0 works it out for all, so that no rounding can make the ranks disagree.
struct ImageClues {
  ViewPlaces followed, centres;
  std::array<ViewPlaces, 2> with_profiles;  ///< for an axis along the columns, and for one along the rows
  std::optional<CommonLine> line;
};

ImageClues clues_in(const Communicator& ranks, const SmallViews& thumbnails, const GeometrySearch& search,
                    bool shows_rows) {
  const TrialGeometry& stated = search.stated;
  const std::optional<Orbit>& orbit = stated.orbit;
  const Extent extent = thumbnails.extent;
  const bool has_common_line =
      orbit && orbit->beam == Beam::parallel && orbit->lamino_angle == 0 && orbit->helix_pitch == 0 &&
      lesser(extent.rows, extent.columns) * 2 >= greater(extent.rows, extent.columns);
  const ViewPlaces none(stated.view_count());
  ImageClues clues{none, none, {none, none}, {}};
  ranks.on_rank_zero([&] {
    if (has_common_line) clues.line = find_common_line(thumbnails, stated);
    if (!search.finds_shifts) return;
    clues.followed = places_by_neighbours(thumbnails, stated.neighbour_order());
    clues.centres = centres_of_mass(thumbnails);
    clues.with_profiles = {with_matched_profiles(clues.centres, thumbnails, &ViewPose::row),
                           with_matched_profiles(clues.centres, thumbnails, &ViewPose::column)};
  });
  for (ViewPlaces* places :
       {&clues.followed, &clues.centres, &clues.with_profiles.front(), &clues.with_profiles.back()}) {
    sum_over_ranks(ranks, *places);
    for (ViewPose& place : *places) place.row = shows_rows ? place.row : 0;
  }
  const CommonLine own = clues.line.value_or(CommonLine{});
  if (!ranks.all(!clues.line))
    clues.line = {ranks.sum(own.best_roll), ranks.sum(own.nearby_roll), !ranks.all(!own.is_clear)};
  return clues;
}

void search_shifts(Scored& best, Trials& trials, const ImageClues& clues) {
  const TrialGeometry base = best.geometry;
  const bool is_sideways = base.orbit && axis_position(*base.orbit).constant == &Orbit::center_row;
  improve(best, trials,
          {shifted_by(base, clues.followed),
           shifted_by(base, without_drift(clues.followed, base.neighbour_order())),
           shifted_by(base, from_axis(base, clues.centres)),
           shifted_by(base, from_axis(base, clues.with_profiles.at(is_sideways ? 1 : 0)))},
          0.995);
}

/// The axis may lie any way on an electron microscope's camera. A wrong direction is hard to tell by a short
/// fit of a short arc, so a clear common line is taken unless the fit speaks against it. Returns whether
/// `best` has turned.
bool search_direction(Scored& best, Trials& trials, const CommonLine& line) {
  constexpr double kWithinReach = 3;  // degrees
  const TrialGeometry unturned = best.geometry;
  const auto try_roll = [&](double roll, double margin) {
    TrialGeometry candidate = unturned;
    const double earlier = std::exchange(candidate.orbit.value().detector_roll, roll);
    return std::abs(roll - earlier) > kWithinReach &&
           improve(best, trials, {with_settled_object(candidate, {}, false)}, margin);
  };
  const bool is_nearby = line.nearby_roll == line.best_roll;
  const bool takes_nearby = !is_nearby && !line.is_clear && try_roll(line.nearby_roll, 1);
  return try_roll(line.best_roll, line.is_clear ? 1.15 : is_nearby ? 1.05 : 0.9) || takes_nearby;
}

void search_centre(Scored& best, Trials& trials, double step) {
  const Unknown centre = axis_position(best.geometry.orbit.value());
  const Detector detector = best.geometry.detector();
  const auto last =
      static_cast<double>((centre.constant == &Orbit::center ? detector.columns : detector.rows) - 1);
  std::vector<TrialGeometry> candidates;
  for (const double move : {-step, step, -2 * step, 2 * step}) {
    const double value = centre.value_in(best.geometry) + move;
    if (value > 0 && value < last) candidates.push_back(centre.changed(best.geometry, move));
  }
  // Near the detector's edge fewer rays are measured twice, and so fewer can disagree. Only a clear gain
  // counts.
  improve(best, trials, candidates, 0.7);
}

}  // namespace

FirstGuess first_guess(const FitContext& context, const ViewPyramid& pyramid, const GeometrySearch& search) {
  constexpr double kThumbnailSide = 96;
  constexpr double kMostThumbnailPixels = 1 << 25;
  const TrialGeometry& stated = search.stated;
  const CoarseViews& coarsest = pyramid.levels().front();
  const double side =
      lesser(kThumbnailSide, std::sqrt(kMostThumbnailPixels / static_cast<double>(stated.view_count())));
  const ImageClues clues = clues_in(context.ranks, pyramid.gathered(pyramid.level_within(std::llround(side))),
                                    search, pyramid.levels().back().extent().rows >= kFewestMovingRows);
  const Unknowns constants = shown_by(search.constants_for(stated), coarsest.extent());
  Trials trials(context, pyramid.gathered(coarsest), stated,
                shown_by(search.first_unknowns(stated), coarsest.extent()));
  std::vector candidates{stated};
  if (distance_between(stated, search.nominal, constants) > static_cast<double>(coarsest.factor) / 2)
    candidates.push_back(search.nominal);
  Scored best{stated};
  improve(best, trials, candidates, 1);
  if (search.finds_shifts) search_shifts(best, trials, clues);
  std::optional<double> other_roll;
  if (const auto& line = clues.line) {
    Scored turned = best;
    const bool may_turn = std::ranges::count(constants, Unknown::of_orbit(&Orbit::detector_roll)) > 0;
    if ((may_turn || line->is_clear) && search_direction(turned, trials, *line)) {
      if (may_turn) best = turned;
      if (may_turn && search.finds_shifts) search_shifts(best, trials, clues);
      if (!may_turn) other_roll = line->best_roll;
    }
  }
  if (!constants.empty()) search_centre(best, trials, 3 * static_cast<double>(coarsest.factor));
  return {best.geometry, other_roll};
}

ObjectModel narrowest_model(const FitContext& context, const SmallViews& coarsest,
                            const TrialGeometry& geometry, const Unknowns& unknowns,
                            const std::function<bool(const ObjectModel&)>& has_room) {
  constexpr Index kIterations = 20;
  Trials trials(context, coarsest, geometry, unknowns);
  const auto try_models = [&](std::span<const ObjectModel> models) {
    return trials.outcomes(count_of(models), kIterations,
                           [&](Index i) { return std::pair(geometry, models[i]); });
  };
  // The narrowest comes first.
  constexpr std::array kModels{ObjectModel{1, 0, true}, ObjectModel{1, 3, true}, kAnyObject};
  const auto outcomes = try_models(kModels);
  for (std::size_t i = 0; i + 1 < kModels.size(); ++i) {
    if (constexpr double kTolerated = 1.1; outcomes[i].cost <= kTolerated * outcomes.back().cost)
      return kModels.at(i);
  }
  // A steeply tilted slab shows parts that lie far outside the field. On a grid that ends too soon, the
  // outermost views would be shifted to make up for them.
  ObjectModel model = kAnyObject;
  double misfit = outcomes.back().misfit;
  for (const double widening : {2.5, 4.}) {
    // A slab is the usual sample of a tilt series, so there the first widening needs no more than a hint.
    const bool expects_slab =
        geometry.orbit && has_short_arc(*geometry.orbit) && model.widening == kAnyObject.widening;
    const std::array wider{ObjectModel{widening, model.background_degree, false}};
    if (!has_room(wider.front())) break;
    const double earlier = std::exchange(misfit, try_models(wider).front().misfit);
    if (!(misfit < (expects_slab ? 1 : 0.7) * earlier)) break;
    model = wider.front();
  }
  return model;
}

}  // namespace strata::internal
