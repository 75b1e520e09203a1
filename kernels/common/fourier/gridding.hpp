// Links a slice's spectrum, which is known on a grid of cells, to the views' spectra, which are samples on
// lines through its origin. Each sample is a weighted sum of the 5 x 5 nearest cells (gathering), and the
// transpose adds it to those cells (spreading). Positions count cells from the origin, and the grid repeats.
#pragma once

#include <cmath>

#include "core/index.hpp"
#include "kernels/common/fourier/butterflies.hpp"

namespace strata::internal {

inline constexpr int kGriddingTaps = 5;
/// The grid has at least this many cells a side for each voxel.
inline constexpr double kGridOversampling = 1.25;
/// No sample is further from the origin than this many cycles a voxel.
inline constexpr float kBandEnd = 0.6F;

/// The coefficient of s^Power in the power series of I0(9 sqrt(s)) / 1000.
template <int Power>
struct BesselTerm {
  static constexpr float kValue = BesselTerm<Power - 1>::kValue * (81 / 4.0F) / (Power * Power);
};

template <>
struct BesselTerm<0> {
  static constexpr float kValue = 1e-3F;
};

/// The weight of a cell at `distance` from a sample. This is the Kaiser-Bessel window I0(9 sqrt(s)) - 1, with
/// s = 1 - (distance / 2.5)^2, as the first ten terms of its power series. It is scaled to a peak near 1.
STRATA_PORTABLE float gridding_weight(float distance) {
  constexpr float kReach = kGriddingTaps / 2.0F;
  const float s = greater(1 - distance * distance * (1 / (kReach * kReach)), 0.0F);
  float sum = 0;
  for_each_fixed<0, 10>([&]<int Step>(Fixed<Step>) { sum = sum * s + BesselTerm<10 - Step>::kValue; });
  return sum * s;
}

/// Where a sample lies along one axis of the grid.
struct GridPlace {
  int first_cell;  ///< the first of the cells that it reaches
  float past;      ///< its distance from that cell

  STRATA_PORTABLE float weight_of_tap(int tap) const {
    return gridding_weight(past - static_cast<float>(tap));
  }
};

/// A view's samples along one axis of the grid. The step is in fixed point, so that gathering and spreading
/// find the very same positions.
struct SampleSteps {
  static constexpr double kUnit = 4294967296.;

  std::int64_t step;       ///< cells from one sample to the next, times kUnit
  float samples_per_cell;  ///< its inverse, which is large but finite if the step is 0

  STRATA_PORTABLE GridPlace place(int sample) const {
    constexpr float kLeastPast = kGriddingTaps / 2.0F - 1;
    const std::int64_t position = sample * step - static_cast<std::int64_t>(kLeastPast * kUnit);
    return {static_cast<int>(position >> 32),
            kLeastPast +
                static_cast<float>(static_cast<std::uint32_t>(position)) * static_cast<float>(1 / kUnit)};
  }
};

/// The line of a view's samples.
struct RadialLine {
  SampleSteps x;
  SampleSteps y;
  int view;  ///< counted within the tile
};

/// A square of cells, widened to hold every sample that reaches one of them.
struct CellSquare {
  float x;  ///< of its centre
  float y;
  float reach;  ///< half its side

  STRATA_PORTABLE static CellSquare of(int first_x, int first_y, int side) {
    const float to_centre = static_cast<float>(side - 1) / 2;
    return {static_cast<float>(first_x) + to_centre, static_cast<float>(first_y) + to_centre,
            to_centre + kGriddingTaps / 2.0F};
  }
};

struct IntRange {
  int first;
  int end;
};

/// The arguments of gathering and of spreading. Each cell and each sample holds `pairs` complex values.
struct Gridding {
  float* grid;  ///< [y][x], with the origin at cell (width / 2, height / 2)
  int width;
  int height;
  Index pitch;   ///< in cells
  float* lines;  ///< [view][sample + last_sample]
  int last_sample;
  int pairs;
  const RadialLine* radial;  ///< sorted by their angle in the grid, from 0 to pi
  int views;
  const int* views_before;  ///< for each of `sectors` equal parts of that range, the lines before it
  int sectors;

  STRATA_PORTABLE Index sample_at(int view, int sample) const {
    return Index{view} * (2 * last_sample + 1) + last_sample + sample;
  }

  /// The column or row of the array that holds a cell, in a grid of `size` cells along that axis.
  STRATA_PORTABLE static int stored(int cell, int size) {
    const int index = cell + size / 2;
    return index < 0 ? index + size : index >= size ? index - size : index;
  }

  /// Calls `visit(x, y)` with the first cell of each repetition of a square that some sample may reach.
  template <class Visit>
  STRATA_PORTABLE void for_each_repetition(int first_x, int first_y, int side, const Visit& visit) const {
    // The band ends at 0.6 of the grid's size, and so short of any diagonal repetition.
    for (int repetition = 0; repetition < 3; ++repetition) {
      const int x = repetition != 1 ? first_x : first_x < 0 ? first_x + width : first_x - width;
      const int y = repetition != 2 ? first_y : first_y < 0 ? first_y + height : first_y - height;
      const CellSquare square = CellSquare::of(x, y, side);
      const float across = greater(std::abs(square.x) - square.reach, 0.0F) / static_cast<float>(width);
      const float down = greater(std::abs(square.y) - square.reach, 0.0F) / static_cast<float>(height);
      if (across * across + down * down < kBandEnd * kBandEnd) visit(x, y);
    }
  }

  /// The positions in `radial` of all lines that may cross a square. They may run past the end of the list,
  /// and then continue at its start.
  STRATA_PORTABLE IntRange lines_near(const CellSquare& square) const {
    constexpr float kPi = 3.14159265F;  // NOLINT(modernize-use-std-numbers): those are host-only
    const float sine = 1.42F * square.reach / std::sqrt(square.x * square.x + square.y * square.y);
    if (!(sine < 0.9F)) return {0, views};
    const float centre = std::atan2(square.y, square.x) + 2 * kPi;
    const float per_radian = static_cast<float>(sectors) / kPi;
    const auto first = static_cast<int>((centre - std::asin(sine)) * per_radian);
    const int end = static_cast<int>((centre + std::asin(sine)) * per_radian) + 1;
    return {views_before[first % sectors],
            views_before[end % sectors] + (end / sectors - first / sectors) * views};
  }

  /// The samples of a line that lie in a square.
  STRATA_PORTABLE IntRange samples_in(const CellSquare& square, const RadialLine& line) const {
    const float limit = static_cast<float>(last_sample) + 0.5F;
    float low = -limit;
    float high = limit;
    const auto clip = [&](float centre, float samples_per_cell) {
      const float one = (centre - square.reach) * samples_per_cell;
      const float other = (centre + square.reach) * samples_per_cell;
      low = greater(low, lesser(one, other));
      high = lesser(high, greater(one, other));
    };
    clip(square.x, line.x.samples_per_cell);
    clip(square.y, line.y.samples_per_cell);
    return low < high ? IntRange{static_cast<int>(std::ceil(low)), static_cast<int>(std::ceil(high))}
                      : IntRange{0, 0};
  }
};

}  // namespace strata::internal
