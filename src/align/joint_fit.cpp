#include "align/joint_fit.hpp"

#include <algorithm>

#include "align/object_position.hpp"
#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// The strength of total variation, as the share of a usual edge's height that it may take off in one step.
/// Four times as much biases the shifts, and a quarter leaves the drift of a slab undetermined.
constexpr double kSmoothing = 0.025;

/// The largest step of an unknown, in the fit's pixels. The slopes of an image say little about further ones.
constexpr double kLongestStep = 0.7;

Index background_terms(int degree) { return (degree + 1) * (degree + 2) / 2; }

Index count_of_own(const Unknowns& unknowns) {
  return std::ranges::count_if(unknowns, [](const Unknown& unknown) { return unknown.of_view != nullptr; });
}

Unknowns that_move_source(Unknowns unknowns) {
  std::erase_if(unknowns, [](const Unknown& unknown) { return !unknown.moves_source(); });
  return unknowns;
}

/// The terms for an image that moves with the map `change`, which is a small step from the identity. Such a
/// step moves the point (u, v) by polynomials of the second degree.
BasisTerms flow_terms(const DetectorMap<double>& change, Detector frame, double per_unit) {
  const double half_width = static_cast<double>(frame.columns) / 2;
  const double half_height = static_cast<double>(frame.rows) / 2;
  // The flow is sampled at u and v of -1, 0 and 1, which fix such a polynomial.
  BasisTerms result;
  for (const int image : {kSlopeAcross, kSlopeDown}) {
    const auto at = [&](double u, double v) {
      const double row = middle(frame.rows) + v * half_height;
      const double column = middle(frame.columns) + u * half_width;
      const Hit<double> moved = change(row, column);
      return static_cast<float>(per_unit * (image == kSlopeAcross ? moved.column - column : moved.row - row));
    };
    auto& terms = result.terms[image];
    terms[0][0] = at(0, 0);
    terms[0][1] = (at(1, 0) - at(-1, 0)) / 2;
    terms[1][0] = (at(0, 1) - at(0, -1)) / 2;
    terms[0][2] = (at(1, 0) + at(-1, 0)) / 2 - at(0, 0);
    terms[2][0] = (at(0, 1) + at(0, -1)) / 2 - at(0, 0);
    terms[1][1] = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4;
  }
  return result;
}

/// The map that applies `first` and then `second`.
DetectorMap<double> followed_by(const DetectorMap<double>& first, const DetectorMap<double>& second) {
  const auto through = [&](const PixelForm<double>& form) {
    const auto part = [&](double PixelForm<double>::*term) {
      return form.along_column * (first.column.*term) + form.along_row * (first.row.*term) +
             form.constant * (first.depth.*term);
    };
    return PixelForm<double>{part(&PixelForm<double>::along_column), part(&PixelForm<double>::along_row),
                             part(&PixelForm<double>::constant)};
  };
  return {through(second.column), through(second.row), through(second.depth)};
}

}  // namespace

void sum_over_ranks(const Communicator& ranks, std::vector<ViewPose>& poses) {
  for (const auto member : kPoseMembers) {
    std::vector<double> values = tabulate(count_of(poses), [&](Index view) { return poses[view].*member; });
    ranks.sum_in_place(values);
    for (std::size_t view = 0; view < values.size(); ++view) poses[view].*member = values[view];
  }
}

Index JointFit::bytes_needed(const TrialGeometry& geometry, const CoarseViews& views,
                             const ObjectModel& model, const Unknowns& unknowns) {
  const UprightFrame frame(geometry, views);
  const Index scan = count_of(views.numbers) * frame.detector().rows * frame.detector().columns;
  // The projectors take up to one array of each kind.
  return bytes_of<float>((ViewMatcher::kArrays + count_of(that_move_source(unknowns)) + 1) * scan +
                         (TvVolume::kArrays + 1) * frame.grid(model.widening).extent().size());
}

JointFit::JointFit(const FitContext& context, const CoarseViews& views, const TrialGeometry& geometry,
                   const ObjectModel& model, const Unknowns& unknowns, std::optional<double> strength)
    : context_(context),
      views_(views),
      model_(model),
      frame_(geometry, views),
      source_unknowns_(that_move_source(unknowns)),
      backgrounds_(views.numbers.size()) {
  context.ranks.collective_try([&] {
    const Grid field = frame_.grid(model.widening);
    const Grid grid = model.box ? part_within(field, *model.box) : field;
    volume_.emplace(context, grid, !model.box && rotation_axis(geometry.geometry()).direction == kAxisZ);
    matcher_.emplace(context.backend, views, frame_.detector(), frame_.shared_band(),
                     count_of(source_unknowns_));
    tile_ = {{0, grid.nz}, {0, count_of(views.numbers)}, {0, frame_.detector().rows}};
    set_rays(geometry);
  });
  // The blur and the ramp make about this many pixels count as one.
  constexpr double kPixelsAlike = 30;
  samples_ = context.ranks.sum(static_cast<double>(matcher_.value().extent().size())) / kPixelsAlike;
  matcher_.value().warp(maps_of(geometry));
  find_step_length();
  // One iteration without total variation gives a filtered back-projection, which shows how high the edges
  // are.
  TrialGeometry still = geometry;
  iterate(still, {}, {1});
  energy_ = misfit_;
  const VolumeMeasures first = volume_.value().measures();
  const double edge_height = first.variation > 0 ? first.squared_gradient / first.variation : 0;
  strength_ = strength.value_or(kSmoothing * edge_height / step_);
  restart(nullptr);
}

void JointFit::restart(const HostVolume* from) {
  volume_.value().restart(from);
  is_empty_ = from == nullptr;
  misfit_ = 0;  // until it is known, so that the prior does not pull
}

std::unique_ptr<Projector> JointFit::projector_for(const TrialGeometry& geometry) const {
  if (tile_.empty()) return nullptr;
  const Subproblem part = whole_problem(frame_.geometry_with(geometry), volume_.value().grid());
  // Momentum over many iterations needs an exact transpose. The fine levels of a cone beam have few, and take
  // half the time without one.
  const bool may_be_unmatched = part.geometry.beam == Beam::cone && views_.side() > kWidestLongLevel;
  return choose_projector(context_.backend.projector_kinds(), part,
                          may_be_unmatched ? ProjectorModel::fast : ProjectorModel::matched,
                          Precision::automatic)
      .make(part, {{tile_}, {tile_}});
}

void JointFit::set_rays(const TrialGeometry& geometry) {
  ScanGeometry rays = frame_.geometry_with(geometry);
  if (rays == rays_) return;
  rays_ = std::move(rays);
  projector_.reset();
  projector_ = projector_for(geometry);
}

void JointFit::project(Projector* projector, float* to) {
  if (projector != nullptr) projector->forward(tile_, volume_.value().values(), to, Result::replaces);
}

std::vector<DetectorMap<float>> JointFit::maps_of(const TrialGeometry& geometry) const {
  const ScanGeometry frame = frame_.geometry_with(geometry);
  const ScanGeometry measured = views_.geometry_from(geometry.geometry());
  std::vector<DetectorMap<float>> maps(frame.views.size());
  for (Index view = 0; view < count_of(maps); ++view) maps[view] = detector_map<float>(frame, measured, view);
  return maps;
}

/// The step is 1 / the largest eigenvalue of A^T W A, which the power method finds from below.
void JointFit::find_step_length() {
  constexpr int kFewestPasses = 3;
  constexpr int kMostPasses = 16;
  constexpr double kSettledGrowth = 1.03;
  constexpr double kMargin = 1.15;
  TvVolume& volume = volume_.value();
  ViewMatcher& matcher = matcher_.value();
  matcher.blank();
  volume.fill_with_noise();
  double eigenvalue = std::sqrt(volume.measures().squared_values);
  for (int pass = 0; pass < kMostPasses && eigenvalue > 0; ++pass) {
    volume.scale(1 / eigenvalue);
    project(projector_.get(), matcher.projection());
    matcher.weigh(backgrounds_, true);
    volume.scale(0);
    volume.add_back_projection(projector_.get(), tile_, matcher.weighted());
    const double earlier = std::exchange(eigenvalue, std::sqrt(volume.measures().squared_values));
    if (pass + 1 >= kFewestPasses && eigenvalue < kSettledGrowth * earlier) break;
  }
  if (eigenvalue > 0) volume.scale_step(step_ = 1 / (kMargin * eigenvalue));
  restart(nullptr);
}

TermsOfViews JointFit::column_of(const Unknown& unknown, const TrialGeometry& geometry) {
  const double per_pixel = static_cast<double>(views_.factor) / unknown.reach(geometry);
  TermsOfViews column(backgrounds_.size());
  if (!unknown.moves_source()) {
    const double change = 1e-3 * per_pixel;
    const ScanGeometry frame = frame_.geometry_with(geometry);
    const ScanGeometry before = geometry.geometry();
    const ScanGeometry after = views_.geometry_from(unknown.changed(geometry, change).geometry());
    const ScanGeometry measured = views_.geometry_from(before);
    for (Index view = 0; view < count_of(column); ++view) {
      column[view] = flow_terms(
          followed_by(detector_map<double>(frame, after, view), detector_map<double>(measured, frame, view)),
          frame.detector, 1 / change);
    }
    return column;
  }
  // The derivative is a central difference, over a quarter of a pixel each way.
  ViewMatcher& matcher = matcher_.value();
  const Index number = std::ranges::find(source_unknowns_, unknown) - source_unknowns_.begin();
  const double change = per_pixel / 4;
  project(projector_for(unknown.changed(geometry, change)).get(), matcher.derivative(number));
  project(projector_for(unknown.changed(geometry, -change)).get(), matcher.scratch());
  context_.backend.run(AddScaled{matcher.derivative(number), matcher.scratch(), -1}, matcher.extent());
  for (BasisTerms& terms : column)
    terms.terms[kFirstDerivative + number][0][0] = static_cast<float>(-0.5 / change);
  return column;
}

PoseEquations JointFit::background_equations(const Unknowns& unknowns) {
  const Index terms = background_terms(model_.background_degree);
  PoseEquations equations(context_.ranks, count_of(backgrounds_), terms + count_of_own(unknowns),
                          terms + count_of(unknowns));
  Index number = 0;
  for (int degree = 0; degree <= model_.background_degree; ++degree) {
    for (int b = 0; b <= degree; ++b) {
      BasisTerms term;
      term.terms[kOnes][b][degree - b] = 1;
      equations.set_column(number++, TermsOfViews(backgrounds_.size(), term), matcher_.value());
    }
  }
  return equations;
}

void JointFit::linearise(PoseEquations& equations, const TrialGeometry& geometry, const Unknowns& unknowns) {
  // The prior keeps a pose near 0 where the images say nothing of it, as for the angle of a round object. It
  // expects movements of this share of the detector.
  constexpr double kUsualShift = 0.1;
  constexpr double kUsualTurn = 0.01;
  const auto width = static_cast<double>(greater(views_.measured.columns, views_.measured.rows));
  std::vector<double> stiffness(background_terms(model_.background_degree));
  for (Index i = 0, first = count_of(stiffness); i < count_of(unknowns); ++i) {
    const Unknown& unknown = unknowns[i];
    equations.set_column(first + i, column_of(unknown, geometry), matcher_.value());

    const double usual = (unknown.is_shift() ? kUsualShift : kUsualTurn) * width / unknown.reach(geometry);
    if (unknown.of_view != nullptr) stiffness.push_back(misfit_ / samples_ / (usual * usual));
  }
  equations.prepare(stiffness);
}

/// It leaves the matcher with the residual after the step, to first order.
void JointFit::step_geometry(const PoseEquations& equations, TrialGeometry& geometry,
                             const Unknowns& unknowns) {
  ViewMatcher& matcher = matcher_.value();
  const Index first = background_terms(model_.background_degree);
  ValuesOfViews offsets;
  for (const Index number : views_.numbers) {
    offsets.push_back(tabulate(first + count_of_own(unknowns), [&](Index i) {
      return i < first ? 0 : unknowns[i - first].value_in(geometry, number);
    }));
  }
  matcher.weigh(backgrounds_, true);
  const PoseSteps steps = equations.solve(matcher.moments(), offsets);
  TermsOfViews changes(backgrounds_.size());
  for (Index i = 0; i < first; ++i) {
    for (Index view = 0; view < count_of(backgrounds_); ++view)
      add_scaled(backgrounds_[view], steps.own[view][i], equations.column(i)[view]);
  }
  for (Index i = 0; i < count_of(unknowns); ++i) {
    const Unknown& unknown = unknowns[i];
    const double longest = kLongestStep * static_cast<double>(views_.factor) / unknown.reach(geometry);
    const auto limited = [&](double step) { return clamped(step, -longest, longest); };
    const bool is_own = unknown.of_view != nullptr;
    double shared = is_own ? 0 : limited(steps.constants[i - count_of_own(unknowns)]);
    if (unknown.constant == &Orbit::detector_slant) {
      const double slant = unknown.value_in(geometry);
      const double steepest = greater(kSteepestFittedSlant, std::abs(slant));
      shared = clamped(slant + shared, -steepest, steepest) - slant;
    }
    if (!is_own) unknown.add_to(geometry, shared);
    for (Index view = 0; view < count_of(backgrounds_); ++view) {
      const double step = is_own ? limited(steps.own[view][first + i]) : shared;
      add_scaled(changes[view], step, equations.column(first + i)[view]);
      if (is_own) geometry.poses[views_.numbers[view]].*unknown.of_view += step;
    }
  }
  for (Index view = 0; view < count_of(changes); ++view) add_scaled(changes[view], 1, backgrounds_[view]);
  matcher.weigh(changes, true);
}

void JointFit::share_poses(TrialGeometry& geometry) const {
  if (context_.ranks.size() == 1) return;
  std::vector<ViewPose> own(geometry.poses.size());
  for (const Index number : views_.numbers) own[number] = geometry.poses[number];
  sum_over_ranks(context_.ranks, geometry.poses = own);
}

void JointFit::iterate(TrialGeometry& geometry, const Unknowns& unknowns, Effort effort) {
  // The geometry can only be matched to a volume that already shows the object.
  constexpr Index kFirstIterations = 3;
  if (std::exchange(is_empty_, false) && !unknowns.empty()) run_fista(geometry, {}, {kFirstIterations});
  run_fista(geometry, unknowns, effort);
}

void JointFit::run_fista(TrialGeometry& geometry, const Unknowns& unknowns, Effort effort) {
  // The equations are made again, and the progress is judged, after each bout of iterations.
  constexpr Index kBout = 10;
  TvVolume& volume = volume_.value();
  ViewMatcher& matcher = matcher_.value();
  std::optional<PoseEquations> equations;
  // In a parallel beam, the object and its shifts may wander together, which changes nothing.
  const auto comparable = [&](const TrialGeometry& trial) {
    return count_of_own(unknowns) > 0 && rays_.beam == Beam::parallel ? with_settled_object(trial, {}, false)
                                                                      : trial;
  };
  TrialGeometry earlier = comparable(geometry);
  bool was_slow = false;
  double since_rest = 0;
  double least_misfit = INFINITY;
  for (Index done = 0; done < effort.iterations; ++done) {
    const bool renews = done % kBout == 0 || done == kBout / 2;
    set_rays(geometry);
    volume.extrapolate(since_rest / (since_rest + 3));
    since_rest += 1;
    project(projector_.get(), matcher.projection());
    matcher.warp(maps_of(geometry));
    // The backgrounds' equations depend only on the mask, which changes as the images move.
    if (done % (2 * kBout) == 0 || (done == kBout / 2 && !unknowns.empty()))
      equations.emplace(background_equations(unknowns));
    if (renews) linearise(equations.value(), geometry, unknowns);
    step_geometry(equations.value(), geometry, unknowns);
    misfit_ = context_.ranks.sum(matcher.misfit());
    // The power method can miss an eigenvalue that belongs to a few voxels, and the misfit then begins to
    // soar.
    if (constexpr double kShorter = 0.6; misfit_ > 2 * least_misfit && 2 * since_rest > kBout) {
      volume.scale_step(kShorter);
      step_ *= kShorter;
      since_rest = 0;
      least_misfit = INFINITY;
    }
    least_misfit = lesser(least_misfit, misfit_);
    volume.add_back_projection(projector_.get(), tile_, matcher.weighted());
    volume.smooth(strength_, {model_.is_positive && strength_ > 0 ? 0 : -INFINITY});
    if ((done + 1) % kBout != 0) continue;
    share_poses(geometry);
    const TrialGeometry latest = comparable(geometry);
    const double moved = distance_between(latest, std::exchange(earlier, latest), unknowns);
    // One slow bout may only be the turning point of a swing.
    const bool is_slow = moved < effort.tolerance * static_cast<double>(views_.factor);
    if (std::exchange(was_slow, is_slow) && is_slow) break;
  }
  share_poses(geometry);
}

std::vector<double> JointFit::slopes(const TrialGeometry& geometry, const Unknowns& constants,
                                     std::vector<double>* curvatures) {
  ViewMatcher& matcher = matcher_.value();
  const auto along = [&](const TermsOfViews& column) {
    const TermsOfViews moments = matcher.moments();
    double sum = 0;
    for (Index view = 0; view < count_of(column); ++view) sum += dot(column[view], moments[view]);
    return context_.ranks.sum(sum);
  };
  std::vector<TermsOfViews> columns;
  for (const Unknown& constant : constants) columns.push_back(column_of(constant, geometry));
  std::vector<double> result = tabulate(count_of(columns), [&](Index i) { return along(columns[i]); });
  if (curvatures != nullptr) {
    *curvatures = tabulate(count_of(columns), [&](Index i) {
      matcher.weigh(columns[i], false);
      return along(columns[i]);
    });
  }
  return result;
}

}  // namespace strata::internal
