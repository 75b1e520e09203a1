#include "align/common_line.hpp"

#include "align/gradient_spectra.hpp"
#include "align/symmetric_matrix.hpp"
#include "core/statistics.hpp"
#include "kernels/common/projectors/interpolation.hpp"

namespace strata::internal {
namespace {

/// The magnitudes of a transform from about a sixteenth to a third of a cycle per pixel, along the direction
/// of an axis with this roll.
std::vector<double> magnitudes_along(const ImageSpectrum& spectrum, Index side, double roll) {
  const Range radii{side / 16, side * 3 / 8};
  return tabulate(radii.size(), [&, sine = std::sin(radians(roll)),
                                 cosine = std::cos(radians(roll))](Index i) {
    const auto radius = static_cast<double>(radii.first + i);
    const Interpolation<2> across(static_cast<float>(radius * sine));
    const Interpolation<2> down(static_cast<float>(radius * cosine));
    double sum = 0;
    for (const int corner : {0, 1, 2, 3}) {
      const Index place =
          (across.first + corner / 2 + side) % side * side + (down.first + corner % 2 + side) % side;
      sum += across.weights[corner / 2] * down.weights[corner % 2] * std::sqrt(std::norm(spectrum[place]));
    }
    return sum;
  });
}

}  // namespace

std::optional<CommonLine> find_common_line(const SmallViews& views, const TrialGeometry& geometry) {
  constexpr Index kDirections = 90;
  constexpr Index kOwn = kDirections / 2 - 1;
  constexpr Index kNearby = 8;  // directions to either side
  constexpr Index kMostPairs = 48;
  constexpr double kDegreesApart = 20;
  constexpr double kTaper = 0.15;
  const Orbit& orbit = geometry.orbit.value();
  const auto roll_of = [&](Index direction) {
    return orbit.detector_roll + 180 * static_cast<double>(direction - kOwn) / kDirections;
  };
  const std::vector<Index> order = geometry.neighbour_order();
  const Index count = count_of(order);
  const double step =
      (orbit.angles[order.back()] - orbit.angles[order.front()]) / static_cast<double>(count - 1);
  const auto apart =
      static_cast<Index>(clamped(std::round(kDegreesApart / step), 1., static_cast<double>(count) / 2));
  GradientSpectra spectra(views, kTaper);
  std::vector<double> products(kDirections);
  std::vector<double> norms(kDirections);
  for (Index place = 0; place + apart < count; place += divide_up(count, kMostPairs)) {
    const std::array pair{spectra.of(order[place]), spectra.of(order[place + apart])};
    for (Index direction = 0; direction < kDirections; ++direction) {
      const auto one = magnitudes_along(pair[0], spectra.side(), roll_of(direction));
      const auto other = magnitudes_along(pair[1], spectra.side(), roll_of(direction));
      products[direction] += inner(one, other);
      norms[direction] += std::sqrt(inner(one, one) * inner(other, other));
    }
  }
  const std::vector<double> mismatch =
      tabulate(kDirections, [&](Index i) { return norms[i] > 0 ? 1 - products[i] / norms[i] : 1; });
  const auto best = std::ranges::min_element(mismatch);
  const auto own = mismatch.begin() + kOwn;
  const auto nearby = std::min_element(own - kNearby, own + kNearby + 1);
  // The best direction of pure noise has about 0.8 of the usual mismatch.
  if (!(*best < 0.65 * median(mismatch))) return std::nullopt;
  return CommonLine{roll_of(best - mismatch.begin()), roll_of(nearby - mismatch.begin()),
                    *best < 0.55 * *nearby};
}

}  // namespace strata::internal
