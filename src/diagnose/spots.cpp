#include "diagnose/spots.hpp"

#include "core/statistics.hpp"
#include "core/threads.hpp"

namespace strata::internal {
namespace {

constexpr Index kRunViews = 3;
constexpr Index kWidestSurround = 6;
constexpr float kLeastDeviations = 4;

/// A pixel that stands out in the middle view of a run.
struct SpotCandidate {
  float height;         ///< its prominence, scaled to a line integral of 0
  Index radius;         ///< of the narrowest surround from which it stands out by most of that
  bool is_repeated;     ///< whether a neighbouring view has such a pixel nearby
  bool seems_repeated;  ///< the same for an unrelated place, which tells how often that is chance
};

struct SpotSearch {
  const CorrectedViews& views;
  SpotFilter filter;  ///< for its growth and its radius
  float sign;
  float threshold;
  Index reach_down;
  Index reach_across;

  std::vector<SpotCandidate> candidates() const {
    const Extent extent = views.extent;
    std::vector<float> heights(extent.size());
    parallel_for_each(extent.planes * extent.rows, [&](Index line) {
      for (Index column = 0; column < extent.columns; ++column) {
        float& height = heights[line * extent.columns + column];
        // The widest surround is tried, and every other below it.
        for (Index radius = filter.radius; radius > 0; radius -= radius > 2 ? 2 : 1)
          height = greater(height, height_at(line / extent.rows, line % extent.rows, column, radius));
      }
    });
    std::vector<SpotCandidate> found;
    for (Index view = 1; view < extent.planes; view += kRunViews) {
      for (Index pixel = 0; pixel < extent.plane_size(); ++pixel) {
        const float height = heights[view * extent.plane_size() + pixel];
        if (height <= threshold) continue;
        const Index row = pixel / extent.columns;
        const Index column = pixel % extent.columns;
        Index radius = 1;
        while (height_at(view, row, column, radius) < 0.6F * height) ++radius;
        const Index elsewhere = (column + extent.columns / 3) % extent.columns;
        found.push_back({height, radius, has_match(heights, view, row, column, height / 2),
                         has_match(heights, view, row, elsewhere, height / 2)});
      }
    }
    return found;
  }

 private:
  /// It is 0 below half the threshold.
  float height_at(Index view, Index row, Index column, Index radius) const {
    return filter.height_of({views.frame(view), views.extent, row, column, radius}, sign, threshold / 2);
  }

  bool has_match(const std::vector<float>& heights, Index view, Index row, Index column, float least) const {
    const Range rows = intersection({row - reach_down, row + reach_down + 1}, {0, views.extent.rows});
    const Range columns =
        intersection({column - reach_across, column + reach_across + 1}, {0, views.extent.columns});
    for (const Index other : {view - 1, view + 1}) {
      for (Index r = rows.first; r < rows.end; ++r) {
        const std::span line(&heights[views.extent.offset(other, r, columns.first)], columns.size());
        if (std::ranges::max(line) > least) return true;
      }
    }
    return false;
  }
};

/// Raises the threshold until hardly more of the pixels above it are repeated than chance explains, and
/// leaves only those in `candidates`.
float threshold_above_details(std::vector<SpotCandidate>& candidates, float threshold) {
  for (;; threshold *= 1.25F) {
    std::erase_if(candidates, [&](const SpotCandidate& one) { return one.height <= threshold; });
    const auto all = static_cast<double>(candidates.size());
    const auto repeated =
        static_cast<double>(std::ranges::count(candidates, true, &SpotCandidate::is_repeated));
    const auto by_chance =
        static_cast<double>(std::ranges::count(candidates, true, &SpotCandidate::seems_repeated));
    if (repeated <= lesser(by_chance + 3 * std::sqrt(by_chance) + 0.02 * all, 0.7 * all)) return threshold;
  }
}

double energy_within(const std::vector<SpotCandidate>& candidates, Index radius) {
  double sum = 0;
  for (const SpotCandidate& one : candidates) sum += one.radius <= radius ? one.height * one.height : 0;
  return sum;
}

/// The spots of one kind.
struct SpotTrial {
  std::vector<SpotCandidate> spots;
  float threshold;

  explicit SpotTrial(const SpotSearch& search)
      : spots(search.candidates()), threshold(threshold_above_details(spots, search.threshold)) {}

  /// Whether some are so high that neither the noise nor the object explains them.
  bool is_clear() const {
    constexpr Index kFewest = 3;
    return std::ranges::count_if(spots, [&](const SpotCandidate& one) {
             return !one.is_repeated && one.height > 2 * threshold;
           }) >= kFewest;
  }
};

/// The least radius that takes in nearly all that the spots add to the views.
Index radius_for(const std::vector<SpotCandidate>& spots) {
  Index radius = 1;
  while (energy_within(spots, radius) < 0.97 * energy_within(spots, kWidestSurround)) ++radius;
  return radius;
}

}  // namespace

FoundSpots find_spots(const ScanSampler& sampler, const Corrections& corrections, double movement,
                      double jitter, std::optional<Index> radius) {
  constexpr Index kSamplePixels = Index{1} << 23;
  constexpr Index kUsualRows = 128;
  // A dense particle that moves further from one view to the next cannot be followed.
  constexpr double kFurthestShare = 1. / 16;
  const Extent extent = sampler.extent();
  const Index lines = kSamplePixels / (kRunViews * extent.columns);
  const std::vector<Range> runs = sampler.spread_views(
      clamped<Index>(lines / lesser(kUsualRows, extent.rows), 4, 200), lesser(kRunViews, extent.planes));
  const auto height = clamped<Index>(lines / count_of(runs), 1, extent.rows);
  const CorrectedViews views =
      sampler.read(corrections, runs, Range{0, height}.shifted((extent.rows - height) / 2));
  // Photon noise grows as the root of the attenuation.
  const float growth = corrections.values == Values::line_integrals ? 0 : 0.5F;
  const double noise =
      greater(noise_of(views, growth), noise_of(views, growth, quantile(some_values(views), 0.7)));
  const auto threshold =
      static_cast<float>(greater(greater(kLeastDeviations * noise, 0.01 * contrast_of(views)), 1e-20));
  if (extent.planes < kRunViews) return {{threshold, INFINITY, growth, radius.value_or(1)}};
  const auto reach = [&](double more) { return static_cast<Index>(2 + 3 * jitter + more); };
  // In a cone beam, a detail also moves up and down, by a small share of its way across.
  const Index reach_down = reach(movement / 32);
  std::vector<SpotCandidate> spots;
  const auto found_within = [&](Index widest) {
    FoundSpots found{{INFINITY, INFINITY, growth, widest}};
    const SpotTrial bright({views, found.filter, -1, threshold, reach_down, reach(movement)});
    const SpotTrial dense({views, found.filter, 1, threshold, reach_down, reach(movement)});
    // Stray rays may be too rare for the sample to show. Small dense details are common, and must stay.
    found.filter.bright = bright.threshold;
    spots = bright.spots;
    const bool has_dense =
        dense.is_clear() && movement < kFurthestShare * static_cast<double>(extent.columns);
    if (has_dense) {
      found.filter.dense = dense.threshold;
      spots.insert(spots.end(), dense.spots.begin(), dense.spots.end());
    }
    found.share = static_cast<double>(kRunViews * count_of(spots)) / static_cast<double>(views.extent.size());
    found.is_clear = bright.is_clear() || has_dense;
    return found;
  };
  const FoundSpots found = found_within(radius.value_or(kWidestSurround));
  if (radius || radius_for(spots) == kWidestSurround) return found;
  // The stored settings give the radius, and must lead to the same thresholds.
  return found_within(radius_for(spots));
}

}  // namespace strata::internal
