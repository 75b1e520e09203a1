#include "geometry/orbit_runs.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// A view may lie this many pixels from its step, at the grid's corners. That allows for angles that a file
/// has rounded to a thousandth of a degree.
constexpr double kStepTolerance = 0.05;

/// The angle about z from the central ray of one view to that of another, from -180 to 180 degrees.
double turn_between(Beam beam, const View& from, const View& to) {
  const Vec3 a = central_direction(beam, from);
  const Vec3 b = central_direction(beam, to);
  return degrees(std::atan2(a.x * b.y - a.y * b.x, a.x * b.x + a.y * b.y));
}

/// The line angle = first + step * k that fits the views best, where k is an integer from 0 to `steps` - 1.
/// The angles are measured from the scan's first view.
struct EvenSpacing {
  double first;
  double step;
  Index steps;
};

std::optional<EvenSpacing> spacing_of(const ScanGeometry& geometry) {
  constexpr double kLeastStep = 1e-3;
  std::vector<double> gaps, sizes;
  for (std::size_t i = 1; i < geometry.views.size(); ++i) {
    gaps.push_back(turn_between(geometry.beam, geometry.views[i - 1], geometry.views[i]));
    if (std::abs(gaps.back()) > kLeastStep) sizes.push_back(std::abs(gaps.back()));
  }
  if (sizes.empty()) return std::nullopt;
  const double usual = median(sizes);
  std::vector<double> numbers{0}, angles{0};
  for (const double gap : gaps) {
    numbers.push_back(numbers.back() + std::round(gap / usual));
    angles.push_back(angles.back() + gap);
  }
  const auto mean_of = [](const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  const double mean_number = mean_of(numbers);
  double covariance = 0;
  double variance = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    covariance += (numbers[i] - mean_number) * angles[i];
    variance += std::pow(numbers[i] - mean_number, 2);
  }
  const double step = covariance / variance;
  if (!(step > kLeastStep)) return std::nullopt;
  const auto [least, most] = std::ranges::minmax(numbers);
  return EvenSpacing{mean_of(angles) + (least - mean_number) * step, step, std::llround(most - least) + 1};
}

}  // namespace

std::optional<OrbitRuns> OrbitRuns::of(const Subproblem& whole) {
  constexpr double kLongestStep = 30;
  const ScanGeometry& geometry = whole.geometry;
  const std::optional<EvenSpacing> spacing = spacing_of(geometry);
  if (!spacing || spacing->step > kLongestStep || !whole.views_driven_by(2).empty()) return std::nullopt;
  OrbitRuns runs;
  runs.beam_ = geometry.beam;
  runs.canvas_ = whole.grid;
  runs.first_ = geometry.views.front();
  runs.first_ = runs.turned(spacing->first);
  runs.step_ = spacing->step;
  runs.steps_ = spacing->steps;
  const auto side = static_cast<double>(greater(whole.grid.nx, whole.grid.ny));
  runs.slack_ = degrees(kStepTolerance / side);
  double widest = 0;
  for (int run = 0; run < kRuns; ++run) widest = greater(widest, radians(std::abs(runs.excess(run))));
  // Cubic interpolation reaches two voxels. With the parity of nx, the first run's copy is the volume itself.
  const auto margin = static_cast<Index>(std::ceil(side / 2 * widest)) + 2;
  runs.canvas_.nx = runs.canvas_.ny =
      whole.grid.nx + 2 * (margin + divide_up(greater<Index>(whole.grid.ny - whole.grid.nx, 0), 2));
  for (const View& view : geometry.views) {
    const Place place = runs.place_of(view);
    const View ideal = runs.turned(static_cast<double>(runs.start_of(place.run) + place.step) * runs.step_);
    if (!views_coincide(whole, view, ideal, kStepTolerance)) return std::nullopt;
  }
  // The canvas must not reach the source, where the magnification has no bound.
  const double to_source =
      std::hypot(runs.first_.source.x - whole.grid.origin.x, runs.first_.source.y - whole.grid.origin.y);
  if (geometry.beam == Beam::cone && to_source < static_cast<double>(runs.canvas_.nx) * whole.grid.voxel)
    return std::nullopt;
  return runs;
}

OrbitRuns::Place OrbitRuns::place_of(const View& view) const {
  // A scan may go round more than once. The view takes the earliest turn in which it lies on a step, or else
  // the one in which it comes nearest.
  Index nearest = 0;
  double least_miss = INFINITY;
  const double angle = turn_between(beam_, first_, view);
  for (Index turn = 0; least_miss > slack_; ++turn) {
    const double total = angle + 360 * static_cast<double>(turn);
    const Index step = std::llround(total / step_);
    if (step >= steps_) break;
    if (const double miss = std::abs(total - static_cast<double>(step) * step_);
        step >= 0 && miss < least_miss) {
      least_miss = miss;
      nearest = step;
    }
  }
  int run = kRuns - 1;
  while (start_of(run) > nearest) --run;
  return {run, nearest - start_of(run)};
}

View OrbitRuns::base_view(Index step) const { return turned(static_cast<double>(step) * step_); }

View OrbitRuns::turned(double angle) const {
  const auto direction = [&](Vec3 vector) { return rotated(vector, kAxisZ, angle); };
  const auto point = [&](Vec3 place) { return canvas_.origin + direction(place - canvas_.origin); };
  return {beam_ == Beam::cone ? point(first_.source) : direction(first_.source), point(first_.center),
          direction(first_.u), direction(first_.v)};
}

QuarterTurns OrbitRuns::sets_of(const Subproblem& part) const {
  std::map<Index, std::vector<std::array<int, kRuns>>> by_step;
  for (int view = 0; view < count_of(part.geometry.views); ++view) {
    const Place place = place_of(part.geometry.views[view]);
    auto& sets = by_step[place.step];
    const auto free = std::ranges::find_if(sets, [&](const auto& set) { return set.at(place.run) < 0; });
    (free != sets.end() ? *free : sets.emplace_back(std::array{-1, -1, -1, -1})).at(place.run) = view;
  }
  QuarterTurns grouping{{canvas_, part.slab, {beam_, part.geometry.detector, {}}, part.rows}, {}};
  for (const auto& [step, sets] : by_step) {
    grouping.bases.geometry.views.insert(grouping.bases.geometry.views.end(), sets.size(), base_view(step));
    grouping.members.insert(grouping.members.end(), sets.begin(), sets.end());
  }
  return grouping;
}

ScanGeometry OrbitRuns::with_base_views(ScanGeometry geometry) const {
  for (View& view : geometry.views) view = base_view(place_of(view).step);
  return geometry;
}

}  // namespace strata::internal
