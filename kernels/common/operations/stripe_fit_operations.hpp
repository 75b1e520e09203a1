// The pointwise parts of fitting stripes, which preprocess/stripe_fit.hpp runs and explains. A table is an
// array [group of views][row][column]. A bend is a second difference along a row.
#pragma once

#include "kernels/common/operations/stripe_operations.hpp"

namespace strata::internal {

inline constexpr Index kMostGroups = 48;

/// One row of a table, whose end values repeat.
struct TableLine {
  const float* values;
  Index length;

  STRATA_PORTABLE static TableLine of(const float* table, Index columns, ElementIndex element) {
    return {table + element.offset - element.column, columns};
  }

  STRATA_PORTABLE float operator()(Index column) const {
    return values[clamped<Index>(column, 0, length - 1)];
  }

  STRATA_PORTABLE float between(float place) const {
    const float below = std::floor(place);
    const auto column = static_cast<Index>(below);
    return mix((*this)(column), (*this)(column + 1), place - below);
  }
};

/// The mean of `term(column)` over the columns within `reach` of `middle`.
template <class Term>
STRATA_PORTABLE float mean_around(Index middle, Index reach, Term term) {
  float sum = 0;
  for (Index column = middle - reach; column <= middle + reach; ++column) sum += term(column);
  return sum / static_cast<float>(2 * reach + 1);
}

STRATA_PORTABLE float squared(float value) { return value * value; }

/// The groups of views from which each estimate is made. A steady stripe has one estimate from all groups. A
/// changing one has an estimate for each group, from those within `reach` of it.
struct GroupWindow {
  Index groups;
  Index reach;

  STRATA_PORTABLE bool is_steady() const { return reach >= groups; }
  STRATA_PORTABLE Range around(Index group) const {
    return intersection({group - reach, group + reach + 1}, {0, groups});
  }
};

struct FindBends {
  const float* table;
  Index columns;
  float* bends;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const float* at = table + element.offset;
    bends[element.offset] =
        element.column == 0 || element.column == columns - 1 ? 0 : at[-1] - 2 * at[0] + at[1];
  }
};

/// Finds the value of a table below which `share` of a window's groups lie. It runs over the estimates.
struct RankGroups {
  QuantileTable table;
  GroupWindow window;
  float share;
  float* output;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Range groups = window.around(element.plane);
    const auto rank = static_cast<Index>(share * static_cast<float>(groups.size()));
    const auto at = [&](Index i) { return table.at(groups.first + i, element.row, element.column); };
    output[element.offset] = groups.size() <= kMostGroups / 2
                                 ? ranked_of_few<kMostGroups / 2>(groups.size(), rank, at)
                                 : ranked_of_few<kMostGroups>(groups.size(), rank, at);
  }
};

/// Computes the local variance of the bends about their medians, which the object and the noise cause.
struct MeasureScatter {
  QuantileTable bends;
  const float* medians;
  GroupWindow window;
  float* scatter;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Extent extent = bends.extent;
    scatter[element.offset] = mean_around(element.plane, 1, [&](Index near) {
      const auto group = clamped<Index>(near, 0, extent.planes - 1);
      const TableLine own{bends.values + extent.offset(group, element.row, 0), extent.columns};
      const TableLine usual{medians + extent.offset(window.is_steady() ? 0 : group, element.row, 0),
                            extent.columns};
      return mean_around(element.column, 2,
                         [&](Index column) { return squared(own(column) - usual(column)); });
    });
  }
};

/// Computes the variance of each estimated bend. A steady estimate also becomes the mean of all groups, each
/// weighted by the inverse of its scatter. A changing one stays the median, which follows a sudden change.
struct WeighBends {
  QuantileTable bends;
  QuantileTable scatter;
  const float* quiet;  ///< a profile of the scatter's lower quartile
  GroupWindow window;
  float* estimates;
  float* variances;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    constexpr float kRounding = 1e-14F;
    // Neighbouring groups are not independent, so a variance is a few times what their count suggests.
    constexpr float kSteadyFactor = 2;
    constexpr float kChangingFactor = 3;
    const Range groups = window.around(element.plane);
    const float least = 0.15F * quiet[bends.extent.offset(0, element.row, element.column)] + kRounding;
    float scatters = 0;
    float weights = 0;
    float sum = 0;
    for (Index group = groups.first; group < groups.end; ++group) {
      const float own = scatter.at(group, element.row, element.column) + least;
      scatters += own;
      weights += 1 / own;
      sum += bends.at(group, element.row, element.column) / own;
    }
    // At the ends of the scan the window is one-sided, and a detail of the object fills it more easily.
    const auto count = static_cast<float>(groups.size());
    const float shortfall = static_cast<float>(2 * window.reach + 1) / count;
    if (window.is_steady()) estimates[element.offset] = sum / weights;
    variances[element.offset] = window.is_steady()
                                    ? kSteadyFactor / weights
                                    : kChangingFactor * scatters * squared(shortfall / count) * shortfall;
  }
};

/// Computes the local energy of the estimated bends that may be due to stripes. That leaves out what is
/// smooth, and what has a mirror image about the axis.
struct MeasureStripeEnergy {
  const float* estimates;
  Index columns;
  AxisLine axis;
  float* energies;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const TableLine bend = TableLine::of(estimates, columns, element);
    const auto energy_of = [&](auto term) {
      return mean_around(element.column, 1, [&](Index column) { return squared(term(column)); });
    };
    float energy =
        lesser(energy_of(bend), energy_of([&](Index column) { return bend(column) - bend(column - 1); }));
    if (axis.shows_mirror(element.row, element.column, columns)) {
      energy = lesser(energy, 1.5F * energy_of([&](Index column) {
                                return bend(column) - bend.between(axis.mirror_of(element.row, column));
                              }));
    }
    energies[element.offset] = energy;
  }
};

/// Estimates the variance of the many faint stripes around each column.
struct FindFaintStripes {
  const float* energies;
  const float* variances;
  Index columns;
  const float* narrow;  ///< for a table of binned columns, the result for the unbinned ones; otherwise null
  float* faint;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    constexpr Index kStep = 3;
    constexpr float kMedianOverMean = 0.7F;
    constexpr float kBendGain = 6;  // 1 + 2^2 + 1
    const auto reach = lesser<Index>(10, (columns - 1) / (2 * kStep));
    const auto first = clamped<Index>(element.column - kStep * reach, 0, columns - 1 - 2 * kStep * reach);
    const auto median = [&](const float* table) {
      const float* line = table + element.offset - element.column + first;
      return ranked_of_few<24>(2 * reach + 1, reach, [&](Index i) { return line[kStep * i]; });
    };
    const float variance = greater(median(energies) / kMedianOverMean - median(variances), 0.0F) / kBendGain;
    // A detector with broad stripes has narrow ones too, whereas an object may have only broad details.
    constexpr float kMostOverNarrow = 8;
    faint[element.offset] =
        narrow == nullptr ? variance : lesser(variance, kMostOverNarrow * narrow[element.offset]);
  }
};

/// The squared bend that faint stripes may well have, in their variances. It is that of two deviations.
inline constexpr float kFaintBends = 24;

/// Computes the energy of those bends that are too strong for faint stripes, and that look like the object's.
struct FindObjectBends {
  const float* estimates;
  const float* variances;
  const float* faint;
  Index columns;
  AxisLine axis;
  float pixel;  ///< a detector pixel, in the table's columns
  bool is_steady;
  float* of_object;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const TableLine bend = TableLine::of(estimates, columns, element);
    const float usual = faint[element.offset];
    const float excess =
        mean_around(element.column, 1, [&](Index near) { return squared(bend(near)); }) - kFaintBends * usual;
    of_object[element.offset] = excess > variances[element.offset]
                                    ? excess * likeness_to_object(bend, element.row, element.column, usual)
                                    : 0;
  }

 private:
  /// From 0 to 1. An edge that stays in one column belongs to something round about the axis, and so has a
  /// mirror image. Without one it must be a clear edge, unless that image is not to be expected.
  STRATA_PORTABLE float likeness_to_object(TableLine bend, Index row, Index column, float usual) const {
    const float as_edge = likeness_to_edge(bend, column);
    if (!axis.shows_mirror(row, column, columns)) return as_edge;
    return greater(likeness_to_mirror(bend, row, column),
                   as_edge * (is_steady ? turn_of_slope(bend, column, usual) : 1));
  }

  /// From 0 to 1, how clearly the row's slope differs on the two sides. Other stripes nearby do not mislead
  /// it.
  STRATA_PORTABLE static float turn_of_slope(TableLine bend, Index column, float usual) {
    float peak = 0;
    for (Index near = column - 2; near <= column + 2; ++near) peak = greater(peak, std::abs(bend(near)));
    if (squared(peak) <= 8 * kFaintBends * usual) return 0;
    const auto slope_from = [&](Index first) {
      return median_of(3, [&](Index i) {
        float slope = 0;
        for (Index near = column - 5; near <= first + i; ++near) slope += bend(near);
        return slope;
      });
    };
    // At the rim of a cylinder, the slope turns by about a quarter of the peak.
    return clamped(std::abs(slope_from(column + 2) - slope_from(column - 5)) / (0.15F * peak) - 1, 0.0F,
                   1.0F);
  }

  STRATA_PORTABLE float likeness_to_mirror(TableLine bend, Index row, Index column) const {
    if (std::abs(axis.mirror_of(row, column) - static_cast<float>(column)) < 4 * pixel) return 0;
    // The two sides sample an edge at different phases, and agree only when smoothed.
    const auto smooth = [&](float place) {
      return bend.between(place - 1) + 2 * bend.between(place) + bend.between(place + 1);
    };
    float best = 0;
    for (int step = -2; step <= 2; ++step) {
      float product = 0;
      float own_energy = 0;
      float other_energy = 0;
      for (Index near = column - 2; near <= column + 2; ++near) {
        const float own = smooth(static_cast<float>(near));
        const float other = smooth(axis.mirror_of(row, near) + static_cast<float>(step) * pixel / 2);
        product += own * other;
        own_energy += own * own;
        other_energy += other * other;
      }
      if (product > 0) best = greater(best, product / greater(own_energy, other_energy));
    }
    return clamped((best - 0.5F) / 0.2F, 0.0F, 1.0F);
  }

  /// Beyond a stripe, a row goes on with the level and the slope that it had. So its bends and their moment
  /// add up to 0, and those of an edge do not.
  STRATA_PORTABLE static float likeness_to_edge(TableLine bend, Index column) {
    float least = INFINITY;
    for (Index middle = column - 1; middle <= column + 1; ++middle) {
      float sum = 0;
      float moment = 0;
      float largest = 0;
      for (Index offset = -3; offset <= 3; ++offset) {
        const float value = bend(middle + offset);
        sum += value;
        moment += static_cast<float>(offset) * value;
        largest = greater(largest, std::abs(value));
      }
      if (largest > 0) least = lesser(least, (3 * std::abs(sum) + std::abs(moment)) / largest);
    }
    return clamped((least - 0.5F) / 0.3F, 0.0F, 1.0F);
  }
};

/// Makes the estimates uncertain around the object's bends. Any strong bend that is left becomes the first
/// guess of a strong stripe.
struct GuessStrongStripes {
  const float* estimates;
  const float* variances;
  const float* faint;
  const float* of_object;
  Index columns;
  float significance;  ///< the least squared bend of a strong stripe, in variances
  float* uncertainties;
  float* stripes;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    // With more certainty, the fit would reach over a hundred columns, and make broad rings.
    constexpr float kLeastUncertainty = 1e-5F;
    const TableLine object = TableLine::of(of_object, columns, element);
    const float usual = faint[element.offset];
    // An edge has a tail of weaker bends.
    const float uncertainty = variances[element.offset] + 3 * mean_around(element.column, 1, object) +
                              0.3F * mean_around(element.column, 6, object) + kLeastUncertainty * usual;
    uncertainties[element.offset] = uncertainty;
    const float excess =
        squared(estimates[element.offset]) - significance * uncertainty - kFaintBends * usual;
    stripes[element.offset] = std::sqrt(greater(excess, 0.0F)) / 2;
  }
};

/// Finds the stripes s of each row of a table that minimise
///
///   sum of (bend of s - estimate)^2 / uncertainty + sum of s^2 / (faint + guess^2),
///
/// where the guess is what `stripes` held before. The equations have five bands, and are solved by Cholesky's
/// method without roots. Only the first element of a row does any work.
struct SolveStripes {
  const float* estimates;
  const float* uncertainties;
  const float* faint;
  Index columns;
  float* next_factors;    ///< scratch, for the first band below the diagonal
  float* second_factors;  ///< and for the second
  float* stripes;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    if (element.column == 0) solve(element.offset);
  }

 private:
  /// What the elimination keeps of a column.
  struct Pivot {
    double weight = 0;  ///< of the column's bend
    double target = 0;  ///< that weight times the estimate
    double diagonal = 0;
    double next = 0;
    double second = 0;
    double value = 0;
  };

  STRATA_PORTABLE void solve(Index start) const {
    constexpr double kLeastVariance = 1e-24;
    const auto pivot_at = [&](Index column) {
      if (column >= columns - 1) return Pivot{};
      const double weight = 1. / uncertainties[start + column];
      return Pivot{weight, weight * estimates[start + column]};
    };
    Pivot earlier;
    Pivot last;
    Pivot own;
    for (Index column = 0; column < columns; ++column) {
      const Index at = start + column;
      const Pivot coming = pivot_at(column + 1);
      own.diagonal = last.weight + 4 * own.weight + coming.weight +
                     1 / (faint[at] + squared(stripes[at]) + kLeastVariance) -
                     last.next * last.next * last.diagonal -
                     earlier.second * earlier.second * earlier.diagonal;
      own.next = (-2 * (own.weight + coming.weight) - last.next * last.second * last.diagonal) / own.diagonal;
      own.second = coming.weight / own.diagonal;
      own.value = last.target - 2 * own.target + coming.target - last.next * last.value -
                  earlier.second * earlier.value;
      next_factors[at] = static_cast<float>(own.next);
      second_factors[at] = static_cast<float>(own.second);
      stripes[at] = static_cast<float>(own.value / own.diagonal);
      earlier = last;
      last = own;
      own = coming;
    }
    double next = 0;
    double second = 0;
    for (Index at = start + columns - 1; at >= start; --at) {
      const double value = stripes[at] - next_factors[at] * next - second_factors[at] * second;
      stripes[at] = static_cast<float>(value);
      second = next;
      next = value;
    }
  }
};

/// Subtracts a table from sinograms, or from another table. It is interpolated between its groups of views,
/// and between its columns if each stands for `bin` of theirs.
struct SubtractStripes {
  QuantileTable stripes;
  Index bin;
  Sinograms sinograms;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Extent extent = stripes.extent;
    const float column = (static_cast<float>(element.column) + 0.5F) / static_cast<float>(bin) - 0.5F;
    const float group =
        clamped((static_cast<float>(element.plane) + 0.5F) * static_cast<float>(extent.planes) /
                        static_cast<float>(sinograms.extent.planes) -
                    0.5F,
                0.0F, static_cast<float>(extent.planes - 1));
    const auto below = static_cast<Index>(group);
    const auto at = [&](Index plane) {
      const TableLine line{stripes.values + extent.offset(plane, element.row, 0), extent.columns};
      return bin == 1 ? line.values[element.column] : line.between(column);
    };
    sinograms.at(element.plane, element.row, element.column) -=
        mix(at(below), at(lesser(below + 1, extent.planes - 1)), group - static_cast<float>(below));
  }
};

}  // namespace strata::internal
