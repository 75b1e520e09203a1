#include "align/first_shifts.hpp"

#include <numeric>

#include "align/gradient_spectra.hpp"
#include "align/symmetric_matrix.hpp"
#include "calibrate/mirror_match.hpp"
#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// The position of the highest value of a periodic correlation, to a fraction of a pixel.
ViewPose peak_of(const ImageSpectrum& correlation, Index side) {
  const Index best =
      std::ranges::max_element(correlation, {}, [](std::complex<float> z) { return z.real(); }) -
      correlation.begin();
  const auto at = [&](Index down, Index across) {
    return double{
        correlation[(best / side + down + side) % side * side + (best % side + across + side) % side].real()};
  };
  const auto signed_lag = [&](Index lag) { return static_cast<double>(2 * lag < side ? lag : lag - side); };
  return {signed_lag(best % side) + parabola_top(at(0, -1), at(0, 0), at(0, 1)).first,
          signed_lag(best / side) + parabola_top(at(-1, 0), at(0, 0), at(1, 0)).first};
}

void remove_mean(ViewPlaces& places, double ViewPose::*member) {
  double sum = 0;
  for (const ViewPose& place : places) sum += place.*member;
  for (ViewPose& place : places) place.*member -= sum / static_cast<double>(places.size());
}

/// A view's sums across one direction, above the level of its background.
std::vector<double> profile_of(const SmallViews& views, Index view, bool along_columns) {
  constexpr double kBackgroundShare = 0.1;
  const Extent extent = views.extent;
  const float* image = views.of(view);
  const double background = quantile({image, image + extent.plane_size()}, kBackgroundShare);
  std::vector<double> profile(along_columns ? extent.rows : extent.columns);
  for (Index i = 0; i < extent.plane_size(); ++i)
    profile[along_columns ? i / extent.columns : i % extent.columns] += image[i] - background;
  return profile;
}

/// How far the features of `slopes` lie beyond those of `reference`.
double lag_between(const std::vector<double>& reference, const std::vector<double>& slopes) {
  const Index count = count_of(slopes);
  const Index reach = count / 2 + 1;
  const std::vector<double> matches = tabulate(2 * reach + 1, [&](Index i) {
    const Range shared = intersection({0, count}, Range{0, count}.shifted(i - reach));
    double sum = 0;
    for (Index place = shared.first; place < shared.end; ++place)
      sum += slopes[place] * reference[place - i + reach];
    return sum;
  });
  const Index best = std::max_element(matches.begin() + 1, matches.end() - 1) - matches.begin();
  if (!(matches[best] > 0)) return 0;
  return static_cast<double>(best - reach) +
         parabola_top(matches[best - 1], matches[best], matches[best + 1]).first;
}

}  // namespace

ViewPlaces places_by_neighbours(const SmallViews& views, const std::vector<Index>& order) {
  const auto factor = static_cast<double>(views.factor);
  GradientSpectra spectra(views, 0);
  ViewPlaces places(order.size());
  ImageSpectrum earlier;
  ViewPose place;
  for (const Index view : order) {
    ImageSpectrum spectrum = spectra.of(view);
    if (!earlier.empty()) {
      for (std::size_t i = 0; i < earlier.size(); ++i) earlier[i] = spectrum[i] * std::conj(earlier[i]);
      spectra.invert(earlier);
      const ViewPose lag = peak_of(earlier, spectra.side());
      place = {place.column + factor * lag.column, place.row + factor * lag.row};
    }
    places[view] = place;
    earlier = std::move(spectrum);
  }
  for (const auto member : {&ViewPose::column, &ViewPose::row}) remove_mean(places, member);
  return places;
}

ViewPlaces without_drift(const ViewPlaces& places, const std::vector<Index>& order) {
  // The drift is the best sum of the first few cosines, with one for every so many views at most.
  constexpr Index kMostWaves = 8;
  constexpr Index kViewsForWave = 12;
  const Index count = count_of(order);
  std::vector<std::vector<double>> waves;
  while (count_of(waves) < clamped<Index>(count / kViewsForWave, 1, kMostWaves)) {
    const double step = 180 * static_cast<double>(waves.size()) / static_cast<double>(count);
    waves.push_back(
        tabulate(count, [&](Index i) { return std::cos(radians(step * (static_cast<double>(i) + 0.5))); }));
  }
  ViewPlaces result = places;
  for (const auto member : {&ViewPose::column, &ViewPose::row}) {
    const auto amounts =
        least_squares(waves, tabulate(count, [&](Index i) { return places[order[i]].*member; }));
    for (Index i = 0; i < count; ++i) {
      for (std::size_t wave = 0; wave < waves.size(); ++wave)
        result[order[i]].*member -= amounts[wave] * waves[wave][i];
    }
  }
  return result;
}

ViewPlaces centres_of_mass(const SmallViews& views) {
  ViewPlaces places(views.extent.planes);
  for (Index view = 0; view < count_of(places); ++view) {
    for (const auto member : {&ViewPose::column, &ViewPose::row}) {
      const std::vector<double> profile = profile_of(views, view, member == &ViewPose::row);
      const double mass = std::accumulate(profile.begin(), profile.end(), 0.);
      const double half = middle(count_of(profile));
      double moment = 0;
      for (Index i = 0; i < count_of(profile); ++i) moment += profile[i] * (static_cast<double>(i) - half);
      if (mass > 0)
        places[view].*member = static_cast<double>(views.factor) * clamped(moment / mass, -half, half);
    }
  }
  return places;
}

ViewPlaces with_matched_profiles(ViewPlaces places, const SmallViews& views, double ViewPose::*member) {
  const auto slopes_of = [&](Index view) {
    const std::vector<double> profile = profile_of(views, view, member == &ViewPose::row);
    return tabulate(count_of(profile) - 1, [&](Index i) { return profile[i + 1] - profile[i]; });
  };
  const std::vector<double> reference = slopes_of(count_of(places) / 2);
  for (Index view = 0; view < count_of(places); ++view)
    places[view].*member = static_cast<double>(views.factor) * lag_between(reference, slopes_of(view));
  remove_mean(places, member);
  return places;
}

}  // namespace strata::internal
