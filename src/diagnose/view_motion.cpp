#include "diagnose/view_motion.hpp"

#include <numeric>

#include "align/symmetric_matrix.hpp"
#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// Binning also keeps the detector's fixed pattern from passing for the object's edges.
Index motion_side(Extent scan) {
  return clamped<Index>(divide_up(greater(scan.rows, scan.columns), 2), 24, 128);
}

double turn_between(double from, double to) { return std::remainder(to - from, 360.); }

/// The shift along one axis, in binned pixels, that best takes the mix of the views before and after `view`
/// to that view. It is 0 if it is within three times its uncertainty.
double shift_against_neighbours(const CorrectedViews& views, Index view, double later_share, bool is_across) {
  const Extent extent = views.extent;
  const Index step = is_across ? 1 : extent.columns;
  const auto expected = [&](Index pixel) {
    return mix<double>(views.frame(view - 1)[pixel], views.frame(view + 1)[pixel], later_share);
  };
  std::vector<double> slopes;
  std::vector<double> changes;
  for (Index pixel = 0; pixel < extent.plane_size(); ++pixel) {
    const Index place = is_across ? pixel % extent.columns : pixel / extent.columns;
    if (place == 0 || place == (is_across ? extent.columns : extent.rows) - 1) continue;
    slopes.push_back((expected(pixel + step) - expected(pixel - step)) / 2);
    changes.push_back(views.frame(view)[pixel] - expected(pixel));
  }
  // A flickering beam changes all pixels alike.
  const double flicker = median(changes);
  for (double& change : changes) change -= flicker;
  // A few zingers or dead pixels would outweigh the object.
  for (const std::vector<double>* values : {&changes, &slopes}) {
    const auto sizes = tabulate(count_of(*values), [&](Index i) { return std::abs((*values)[i]); });
    const double most = 3 * quantile(sizes, 0.98);
    for (std::size_t i = 0; i < sizes.size(); ++i) slopes[i] = sizes[i] > most ? 0 : slopes[i];
  }
  const double energy = inner(slopes, slopes);
  if (!(energy > 0)) return 0;
  const double shift = inner(slopes, changes) / energy;
  double variance = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i)
    variance += std::pow(slopes[i] * (changes[i] - shift * slopes[i]), 2);
  return std::abs(shift) > 3 * std::sqrt(variance) / energy ? std::abs(shift) : 0;
}

double jitter_of(const ScanSampler& sampler, const Corrections& corrections,
                 const std::vector<double>& azimuths) {
  constexpr Index kFewestRuns = 4;
  const Extent extent = sampler.extent();
  const std::vector<Range> runs = sampler.spread_views(extent.plane_size() > 1'000'000 ? 8 : 24, 3);
  if (count_of(runs) < kFewestRuns) return 0;
  const CorrectedViews views = sampler.read_coarse(corrections, runs, motion_side(sampler.extent()));
  const Sampling binning = sampler.binning_for(motion_side(sampler.extent()));
  const double jitter = median(tabulate(count_of(runs), [&](Index run) {
    const double* angles = &azimuths[runs[run].first];
    const double before = turn_between(angles[0], angles[1]);
    const double both = before + turn_between(angles[1], angles[2]);
    const double share = both == 0 ? 0.5 : clamped(before / both, 0., 1.);
    return std::hypot(
        shift_against_neighbours(views, 3 * run + 1, share, true) * static_cast<double>(binning.columns),
        shift_against_neighbours(views, 3 * run + 1, share, false) * static_cast<double>(binning.rows));
  }));
  // A point at the edge of the field bends away from the line between its neighbours by this much.
  const double of_turning = static_cast<double>(extent.columns) / 4 * std::pow(angular_step(azimuths), 2);
  return jitter > greater(0.2, static_cast<double>(extent.columns) / 4000) + of_turning ? jitter : 0;
}

/// A view's centre of mass as (row, column), or nothing if the object reaches a side of the detector.
std::optional<std::array<double, 2>> centre_of_mass(const CorrectedViews& views, Index view) {
  const Extent extent = views.extent;
  std::vector<double> profile(extent.columns);
  for (Index pixel = 0; pixel < extent.plane_size(); ++pixel)
    profile[pixel % extent.columns] += views.frame(view)[pixel] / static_cast<double>(extent.rows);
  const double air = (profile.front() + profile.back()) / 2;
  const double peak = std::ranges::max(profile) - air;
  if (!(std::abs(profile.front() - air) < 0.02 * peak && std::abs(profile[1] - air) < 0.03 * peak))
    return std::nullopt;
  std::array<double, 3> sums{};
  for (Index row = 0; row < extent.rows; ++row) {
    for (Index column = 0; column < extent.columns; ++column) {
      const double mass = views.at(view, row, column) - air;
      sums = {sums[0] + mass * static_cast<double>(row), sums[1] + mass * static_cast<double>(column),
              sums[2] + mass};
    }
  }
  return std::array{sums[0] / sums[2], sums[1] / sums[2]};
}

/// The centre of mass keeps its row, and its column follows a sine.
double wander_of(const ScanSampler& sampler, const Corrections& corrections,
                 const std::vector<double>& azimuths) {
  constexpr Index kViews = 12;
  const std::vector<Range> runs = sampler.spread_views(kViews);
  if (count_of(runs) < kViews || sampler.extent().columns < 16) return 0;
  const CorrectedViews views = sampler.read_coarse(corrections, runs, motion_side(sampler.extent()));
  const Sampling binning = sampler.binning_for(motion_side(sampler.extent()));
  std::vector<double> rows;
  std::vector<double> columns;
  for (Index view = 0; view < kViews; ++view) {
    const auto centre = centre_of_mass(views, view);
    if (!centre) return 0;
    rows.push_back(centre->front() * static_cast<double>(binning.rows));
    columns.push_back(centre->back() * static_cast<double>(binning.columns));
  }
  const auto wave = [&](double phase) {
    return tabulate(kViews,
                    [&](Index view) { return std::sin(radians(azimuths[runs[view].first] + phase)); });
  };
  const std::vector<std::vector<double>> terms{std::vector(kViews, 1.), wave(0), wave(90)};
  const std::vector<double> factors = least_squares(terms, columns);
  for (std::size_t term = 0; term < terms.size(); ++term) {
    for (Index view = 0; view < kViews; ++view) columns[view] -= factors[term] * terms[term][view];
  }
  const double wander = std::hypot(robust_deviation(rows), robust_deviation(columns));
  const auto side = static_cast<double>(greater(sampler.extent().rows, sampler.extent().columns));
  const double of_noise =
      noise_of(views) * std::sqrt(static_cast<double>(views.extent.plane_size())) * side /
      std::abs(std::accumulate(views.frame(0), views.frame(0) + views.extent.plane_size(), 0.));
  // Hardening moves the centre of mass a little too.
  return wander > greater(0.3, side / 400) + of_noise ? wander : 0;
}

}  // namespace

double angular_step(const std::vector<double>& azimuths) {
  return radians(median(tabulate(count_of(azimuths) - 1, [&](Index view) {
    return std::abs(turn_between(azimuths[view], azimuths[view + 1]));
  })));
}

ViewMotion measure_motion(const ScanSampler& sampler, const Corrections& corrections,
                          const std::vector<double>& azimuths, bool keeps_mass) {
  const double jitter = jitter_of(sampler, corrections, azimuths);
  return {jitter, jitter == 0 && keeps_mass ? wander_of(sampler, corrections, azimuths) : 0};
}

}  // namespace strata::internal
