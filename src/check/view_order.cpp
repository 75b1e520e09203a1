#include "check/view_order.hpp"

#include <numeric>

#include "core/statistics.hpp"

namespace strata::internal {
namespace {

constexpr Index kFewestForOrder = 24;

/// The difference of two thumbnails, less its mean in each row, since the beam may have changed.
std::vector<double> difference_of(const Thumbnails& frames, Index one, Index other) {
  std::vector<double> cells = tabulate(frames.extent.plane_size(), [&](Index cell) {
    return double{frames.of(one)[cell]} - frames.of(other)[cell];
  });
  const Index columns = frames.extent.columns;
  for (auto row = cells.begin(); row != cells.end(); row += columns) {
    const double mean = std::accumulate(row, row + columns, 0.) / static_cast<double>(columns);
    std::for_each(row, row + columns, [&](double& cell) { cell -= mean; });
  }
  return cells;
}

/// The earth mover's distance between two thumbnails: how much mass must move along the rows, times how far.
/// Unlike a plain difference, it goes on growing after a small feature has moved by its own width.
double distance_between(const Thumbnails& frames, Index one, Index other) {
  double moving = 0;
  double work = 0;
  for (const double cell : difference_of(frames, one, other)) work += std::abs(moving += cell);
  return work / static_cast<double>(frames.extent.plane_size() * frames.extent.columns);
}

/// The correlation of neighbouring cells in the difference of two thumbnails. It is near 0 for noise.
double smoothness_between(const Thumbnails& frames, Index one, Index other) {
  const std::vector<double> cells = difference_of(frames, one, other);
  return std::inner_product(cells.begin() + 1, cells.end(), cells.begin(), 0.) /
         greater(std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.), 1e-300);
}

/// The distance of a view from a featureless one, which is the scale for all distances.
double usual_structure(const Thumbnails& frames) {
  return median(tabulate(frames.count(), [&](Index frame) {
    Thumbnails pair = subset_of(frames, {frame, frame});
    std::fill_n(pair.cells.begin(), pair.extent.plane_size(), 0);
    return distance_between(pair, 0, 1);
  }));
}

/// `views` are in the order in which they should follow one another. Returns whether they do.
bool check_neighbours(const ViewSequence& views, const Scan& scan, Diagnostics& diagnostics) {
  const Thumbnails& probes = views.probes;
  const Index count = views.count();
  const std::vector<double> steps = views.steps();
  const std::vector<double> near =
      tabulate(count - 1, [&](Index i) { return distance_between(probes, i, i + 1); });
  const double far = median(
      tabulate(count, [&](Index i) { return distance_between(probes, i, (i + count * 3 / 10) % count); }));
  // An object that looks the same from all sides shows nothing of the order.
  if (!(far > usual_structure(probes) / 20)) return true;
  constexpr const char* kRemedy =
      "The images may be out of order, or the sample may have moved. Check the order that 'strata inspect' "
      "shows, and <<angles>>. If it moved, give <<align=shifts>>";
  if (quantile(steps, 0.9) < radians(6) && median(near) > 0.6 * far &&
      median(tabulate(count - 1, [&](Index i) { return smoothness_between(probes, i, i + 1); })) > 0.6) {
    diagnostics.warn("views at neighbouring angles differ as much as any two. {}", mark_options(kRemedy));
    return false;
  }
  constexpr double kBreakFactor = 6;
  for (const Index place : jumps_in(near, steps, kBreakFactor, far / 2)) {
    // The whole frames must jump too, compared with the pairs of views shortly before and after.
    const auto whole_at = [&](Index at) { return distance_between(views.whole_pair(at), 0, 1); };
    const double usual = greater(whole_at(place < 3 ? place + 5 : place - 3),
                                 whole_at(place + 4 >= count ? place - 5 : place + 3));
    if (whole_at(place) < kBreakFactor / 2 * usual) continue;
    diagnostics.warn("view {} does not follow view {}, though their angles are next to each other. {}",
                     scan.number_of(views.numbers[place + 1]), scan.number_of(views.numbers[place]),
                     mark_options(kRemedy));
    return false;
  }
  return true;
}

/// Each view's centre of mass in cells. There are none unless the object stays within the field.
std::vector<double> centres_of_mass(const Thumbnails& frames) {
  const Index columns = frames.extent.columns;
  std::vector<double> masses;
  std::vector<double> centres;
  for (Index frame = 0; frame < frames.count(); ++frame) {
    std::vector<double> profile(columns);
    for (Index cell = 0; cell < frames.extent.plane_size(); ++cell)
      profile[cell % columns] += frames.of(frame)[cell];
    const double air = (profile.front() + profile.back()) / 2;
    const double peak = std::ranges::max(profile) - air;
    if (!(std::abs(profile.front() - air) < peak / 10)) return {};
    double moment = 0;
    masses.push_back(0);
    for (Index column = 0; column < columns; ++column) {
      masses.back() += profile[column] - air;
      moment += (profile[column] - air) * static_cast<double>(column);
    }
    centres.push_back(moment / masses.back());
  }
  return robust_deviation(masses) < median(masses) / 10 ? centres : std::vector<double>();
}

/// The share of the variance of `centres` that is left by the best fit of c + a cos(s t) + b sin(s t), for
/// the angles t and the scale s.
double misfit_of_sinusoid(const std::vector<double>& centres, const std::vector<double>& angles,
                          double scale) {
  const Index count = count_of(centres);
  const auto centred = [&](std::vector<double> values) {
    const double mean = std::accumulate(values.begin(), values.end(), 0.) / static_cast<double>(count);
    for (double& value : values) value -= mean;
    return values;
  };
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.);
  };
  const auto x = centred(tabulate(count, [&](Index i) { return std::cos(radians(scale * angles[i])); }));
  const auto y = centred(tabulate(count, [&](Index i) { return std::sin(radians(scale * angles[i])); }));
  const auto c = centred(centres);
  const double fitted = (dot(y, y) * dot(x, c) * dot(x, c) - 2 * dot(x, y) * dot(x, c) * dot(y, c) +
                         dot(x, x) * dot(y, c) * dot(y, c)) /
                        (dot(x, x) * dot(y, y) - dot(x, y) * dot(x, y));
  return 1 - fitted / dot(c, c);
}

/// The object's centre of mass circles the axis once in a turn. `angles` are in rising order.
void check_range(const Thumbnails& probes, const std::vector<double>& angles, Diagnostics& diagnostics) {
  const std::vector<double> centres = centres_of_mass(probes);
  constexpr double kLeastSwing = 0.3;  // cells
  if (centres.empty() || quantile(centres, 0.95) - quantile(centres, 0.05) < kLeastSwing) return;
  const double stated = misfit_of_sinusoid(centres, angles, 1);
  const double arc = angles.back() - angles.front();
  for (const auto& [turn, name] : {std::pair(360., "a full turn"), std::pair(180., "a half turn")}) {
    const double misfit = misfit_of_sinusoid(centres, angles, turn / arc);
    if (!(stated > 0.015 && misfit < 0.03 && misfit < stated / 20)) continue;
    return diagnostics.warn("the angles span {:.4g} degrees, but the object moves as in {}. Check <<angles>>",
                            arc, name);
  }
}

}  // namespace

void check_view_order(const ViewSequence& views, const std::vector<double>& angles, const Scan& scan,
                      Diagnostics& diagnostics) {
  if (views.count() < kFewestForOrder || views.probes.extent.columns < 8) return;
  if (angles.empty()) {
    check_neighbours(views, scan, diagnostics);
    return;
  }
  std::vector<Index> places = indices_of({0, views.count()});
  std::ranges::stable_sort(places, {}, [&](Index place) { return angles[views.numbers[place]]; });
  const ViewSequence sorted = views.subset(places);
  if (check_neighbours(sorted, scan, diagnostics)) {
    check_range(sorted.probes,
                tabulate(sorted.count(), [&](Index place) { return angles[sorted.numbers[place]]; }),
                diagnostics);
  }
}

}  // namespace strata::internal
