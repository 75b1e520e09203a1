// Seeded random problems of odd sizes, and what tests do with arrays.
#pragma once

#include <random>
#include <string>

#include "geometry/orbit.hpp"
#include "geometry/subproblem.hpp"

namespace strata::internal::testing {

enum class Family {
  parallel,
  parallel_resampled,
  laminography,
  cone,
  cone_quarter_turns,
  cone_evenly_spaced,
  helical,
  cone_rolled,
  arbitrary
};

inline constexpr std::array kFamilies{
    Family::parallel, Family::parallel_resampled, Family::laminography,
    Family::cone,     Family::cone_quarter_turns, Family::cone_evenly_spaced,
    Family::helical,  Family::cone_rolled,        Family::arbitrary};

const char* name_of(Family family);

/// The whole grid against the whole scan.
Subproblem random_problem(Family family, unsigned seed);
Subproblem whole_problem(const Orbit& orbit, const Grid& grid);

/// Centred, with unit pixels, and no view at the end of the arc.
Orbit plain_orbit(Detector detector, Index views, double arc = 180);

/// The same with a source `sod` from the axis, and pixels that are 1 wide there.
Orbit cone_orbit(Detector detector, Index views, double sod);

/// Zero-mean white noise: the hardest input, since nothing averages an error away.
std::vector<float> noise(Index count, unsigned seed);

/// An expected value of NaN is left out.
template <class Expected>
double relative_error(const std::vector<float>& actual, const std::vector<Expected>& expected) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::is_same_v<Expected, double> && std::isnan(expected[i])) continue;
    error += std::pow(actual.at(i) - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

}  // namespace strata::internal::testing
