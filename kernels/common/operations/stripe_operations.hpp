// The pointwise parts of removing stripes from sinograms, which would become rings in the volume.
// preprocess/stripe_filter.hpp runs them, and docs/artefacts.md describes the method.
//
// When each column's values are sorted along the views, neighbouring columns are nearly alike whatever the
// object. Each column is therefore reduced to its quantiles, which here are the means of equal shares of its
// sorted values. Its values are then mapped so that its quantiles become like its neighbours'. A table is an
// array [quantile][row][column], and a profile is an array [row][column].
#pragma once

#include "kernels/common/operations/element_index.hpp"
#include "kernels/common/operations/median.hpp"

namespace strata::internal {

/// The measured columns of some detector rows, in all views.
struct Sinograms {
  float* first;
  Extent extent;
  Index pitch;  ///< floats from one row to the next

  STRATA_PORTABLE float& at(Index view, Index row, Index column) const {
    return first[(view * extent.rows + row) * pitch + column];
  }
};

/// Where the rotation axis is in each row.
struct AxisLine {
  float column;  ///< in row 0; far outside the detector if it is not known
  float per_row;

  STRATA_PORTABLE float mirror_of(Index row, Index place) const {
    return 2 * (column + per_row * static_cast<float>(row)) - static_cast<float>(place);
  }
  STRATA_PORTABLE bool shows_mirror(Index row, Index place, Index columns) const {
    const float mirror = mirror_of(row, place);
    return mirror >= 0 && mirror <= static_cast<float>(columns - 1);
  }
};

/// Computes two profiles: the mean magnitudes of the first difference (`changes`) and of the second
/// difference (`bends`) between consecutive views.
struct ColumnVariation {
  Sinograms sinograms;
  float* changes;
  float* bends;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto change = [&](Index view) {
      return sinograms.at(view, element.row, element.column) -
             sinograms.at(view - 1, element.row, element.column);
    };
    float first = 0;
    float second = 0;
    for (Index view = 2; view < sinograms.extent.planes; ++view) {
      first += std::abs(change(view));
      second += std::abs(change(view) - change(view - 1));
    }
    const auto views = static_cast<float>(sinograms.extent.planes);
    // A dense particle that passes makes two large changes, and no more than four in a turn.
    constexpr Index kMostByParticle = 4;
    Index large = 0;
    for (Index view = 2; view < sinograms.extent.planes && large <= kMostByParticle; ++view)
      large += std::abs(change(view)) > first / views ? 1 : 0;
    changes[element.offset] = first / views;
    bends[element.offset] = large > kMostByParticle ? second / views : 0;
  }
};

/// Overwrites `bends` with 1 for a dead column and 0 for any other. A column is dead if it changes far less
/// from view to view than its neighbours do, or if it changes much more and erratically. A column at an
/// object's edge also changes much, but smoothly.
struct MarkDeadColumns {
  const float* changes;
  Index columns;
  Index width;
  float* bends;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    constexpr float kRounding = 1e-5F;
    constexpr Index kNear = 7;
    const auto at = [&](Index column) { return changes[element.row * columns + column]; };
    const float own = at(element.column);
    const float usual = median_around(element.column, width, columns, at);
    const bool jumps = own > 2 * greater(usual, median_around(element.column, kNear, columns, at)) &&
                       bends[element.offset] > 1.2F * own;
    bends[element.offset] =
        usual > kRounding && (jumps || (own < usual / 10 && is_stuck(element.column, at))) ? 1 : 0;
  }

 private:
  /// Air beside the object changes little too, and so does what is round about the axis. But they still have
  /// the noise of the row's quiet columns, and air has no busy columns on its far side.
  template <class At>
  STRATA_PORTABLE bool is_stuck(Index column, At at) const {
    const auto samples = lesser<Index>(columns, 31);
    if (at(column) > ranked(samples, samples / 4, [&](Index i) { return at(i * columns / samples); }) / 2)
      return false;
    const auto is_busy = [&](Range side) {
      side = intersection(side, {0, columns});
      return side.size() < width / 2 ||
             median_of(side.size(), [&](Index i) { return at(side.first + i); }) > 2 * at(column);
    };
    return is_busy({column - width, column}) && is_busy({column + 1, column + 1 + width});
  }
};

/// Replaces each marked value by interpolating between the nearest others in its row.
struct FillMarkedColumns {
  Sinograms sinograms;
  const float* marked;
  Index view_pitch = 0;  ///< of the marks; 0 if all views have the same

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index columns = sinograms.extent.columns;
    const float* marks = marked + element.plane * view_pitch + element.row * columns;
    if (marks[element.column] == 0) return;
    Index left = element.column;
    Index right = element.column;
    while (left >= 0 && marks[left] != 0) --left;
    while (right < columns && marks[right] != 0) ++right;
    if (left < 0 && right == columns) return;
    const auto at = [&](Index column) { return sinograms.at(element.plane, element.row, column); };
    sinograms.at(element.plane, element.row, element.column) =
        mix(at(left < 0 ? right : left), at(right == columns ? left : right),
            static_cast<float>(element.column - left) / static_cast<float>(right - left));
  }
};

/// One compare-and-swap step of a bitonic sort along the planes. This form of the sort always puts the
/// smaller value first, so planes beyond the last can simply be skipped. It runs over (pair of planes, row,
/// column).
struct OrderPlanes {
  float* values;
  Extent extent;
  Index bit;   ///< the bit that is 0 in the number of each pair's first plane
  Index flip;  ///< the second plane's number is the first's XOR this

  struct Row {
    float* first;
    float* second;  ///< null beyond the last plane

    STRATA_PORTABLE void operator()(ElementIndex element) const {
      if (second == nullptr) return;
      const float one = first[element.column];
      const float other = second[element.column];
      first[element.column] = lesser(one, other);
      second[element.column] = greater(one, other);
    }
  };

  STRATA_PORTABLE Row along_row(Index pair, Index row) const {
    const Index plane = 2 * (pair & ~(bit - 1)) + (pair & (bit - 1));
    if ((plane ^ flip) >= extent.planes) return {nullptr, nullptr};
    return {values + extent.offset(plane, row, 0), values + extent.offset(plane ^ flip, row, 0)};
  }
};

/// Averages equal shares of the views. Of sorted columns, that gives the table of quantiles.
struct AverageViews {
  Sinograms sinograms;
  Index shares;
  float* table;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index views = sinograms.extent.planes;
    const Range share{views * element.plane / shares, views * (element.plane + 1) / shares};
    float sum = 0;
    for (Index plane = share.first; plane < share.end; ++plane)
      sum += sinograms.at(plane, element.row, element.column);
    table[element.offset] = sum / static_cast<float>(share.size());
  }
};

/// Read access to a table.
struct QuantileTable {
  const float* values;
  Extent extent;

  STRATA_PORTABLE float at(Index quantile, Index row, Index column) const {
    return values[extent.offset(quantile, row, column)];
  }
};

/// Computes each entry's jump: its difference from the previous column, minus the median of such differences
/// nearby, which is the local slope.
struct FindJumps {
  QuantileTable table;
  float* jumps;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    constexpr Index kSlopeWidth = 9;
    const auto step = [&](Index column) {
      return table.at(element.plane, element.row, column) -
             table.at(element.plane, element.row, greater<Index>(column - 1, 0));
    };
    jumps[element.offset] =
        step(element.column) - median_around(element.column, kSlopeWidth, table.extent.columns, step);
  }
};

/// Computes the profile of the jump that most quantiles of a column share. A stripe's edge is in the same
/// column for all quantiles, whereas an object's edge moves from one quantile to the next. With `for_large`,
/// the middle half of the quantiles must agree within a factor of two, and the jump must have no mirror image
/// about the rotation axis, as the edges of a centred tube have.
struct FindSharedJumps {
  QuantileTable jumps;
  bool for_large;
  AxisLine axis;
  float* profile;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index quantiles = jumps.extent.planes;
    const auto at_rank = [&](Index rank, Index column) {
      return ranked(quantiles, rank, [&](Index quantile) { return jumps.at(quantile, element.row, column); });
    };
    const float low = at_rank(quantiles / 4, element.column);
    const float high = at_rank(quantiles - 1 - quantiles / 4, element.column);
    float shared = clamped(0.0F, low, high);
    if (for_large && !(high < 2 * low || low > 2 * high)) shared = 0;
    // The jump of column c lies at c - 1/2.
    const Index mirror = static_cast<Index>(axis.mirror_of(element.row, 0)) + 1 - element.column;
    const Range across = intersection({mirror, mirror + 2}, {0, jumps.extent.columns});
    for (Index column = across.first; for_large && shared != 0 && column < across.end; ++column) {
      if (const float ratio = -at_rank(quantiles / 2, column) / shared; ratio > 0.5F && ratio < 2) shared = 0;
    }
    // The two sides sample an edge at different phases, so its jump may be spread over their neighbours.
    if (for_large && shared != 0 && !across.empty()) {
      const auto spread = [&](Range some) {
        some = intersection(some, {0, jumps.extent.columns});
        float sum = 0;
        for (Index column = some.first; column < some.end; ++column) sum += at_rank(quantiles / 2, column);
        return sum;
      };
      const float own = spread({element.column - 1, element.column + 2});
      const float ratio = -spread({mirror - 1, mirror + 3}) / own;
      if (own / shared > 0.5F && ratio > 0.5F && ratio < 2) shared = 0;
    }
    profile[element.offset] = shared;
  }
};

/// Replaces `jumps` by the running sum along each row of those jumps that the quantiles share. That sum is
/// the stripes without the object. It runs over (quantile, row, 0).
struct SumJumps {
  QuantileTable table;
  const float* shared;
  float* jumps;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    // The least jump that counts, as a fraction of the row's range of values. With a lower one, single edges
    // of the many faint stripes would combine into false large stripes.
    constexpr float kLeastJump = 0.02F;
    const Index columns = table.extent.columns;
    float lowest = INFINITY;
    float highest = -INFINITY;
    for (Index column = 0; column < columns; ++column) {
      lowest = lesser(lowest, table.at(0, element.row, column));
      highest = greater(highest, table.at(table.extent.planes - 1, element.row, column));
    }
    // Among many strong narrow stripes, a jump must also stand out from theirs.
    constexpr float kOverUsual = 6;
    const float* profile = shared + element.row * columns;
    const auto samples = lesser<Index>(columns, 127);
    const float usual = median_of(samples, [&](Index i) { return std::abs(profile[i * columns / samples]); });
    const float least = greater(kLeastJump * (highest - lowest), kOverUsual * usual);
    float* line = jumps + element.offset * columns;
    float sum = 0;
    for (Index column = 0; column < columns; ++column) {
      const float size = std::abs(profile[column]);
      if (size > least) sum += clamped(line[column], -3 * size, 3 * size);
      line[column] = sum;
    }
  }
};

/// Computes each entry's move: the change that takes it to the median of the `width` columns around it.
struct MoveToMedian {
  QuantileTable table;
  Index width;
  float* moves;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto at = [&](Index column) { return table.at(element.plane, element.row, column); };
    moves[element.offset] =
        median_around(element.column, width, table.extent.columns, at) - at(element.column);
  }
};

/// Limits the moves, so that the median removes stripes but not the object. A median also clips an object's
/// narrow ridges, but only in a few quantiles of a column, and its smooth peaks, which have no jumps. No move
/// may therefore be much larger than most moves of its column, or than the jumps up and down on its two
/// sides. It runs over a profile.
struct LimitMoves {
  float* moves;
  Extent extent;
  const float* shared;
  Index reach;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto move = [&](Index quantile) -> float& {
      return moves[quantile * extent.plane_size() + element.offset];
    };
    const auto largest = [&](Range offsets, float sign) {
      const Range columns = intersection(offsets.shifted(element.column), {0, extent.columns});
      float size = 0;
      for (Index column = columns.first; column < columns.end; ++column)
        size = greater(size, sign * shared[element.row * extent.columns + column]);
      return size;
    };
    const auto height = [&](float sign) {
      return lesser(largest({1 - reach, 1}, sign), largest({1, reach + 1}, -sign));
    };
    const float usual = ranked(extent.planes, (extent.planes - 1) / 4,
                               [&](Index quantile) { return std::abs(move(quantile)); });
    const float limit = lesser(6 * usual, 3 * greater(height(1), height(-1)));
    for (Index quantile = 0; quantile < extent.planes; ++quantile)
      move(quantile) = clamped(move(quantile), -limit, limit);
  }
};

/// Corrects each value of the sinograms by interpolating between the moves of the two quantiles around it.
struct MapQuantiles {
  Sinograms sinograms;
  QuantileTable table;
  const float* moved;  ///< the corrected table

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    float& value = sinograms.at(element.plane, element.row, element.column);
    const auto quantile = [&](Index number) { return table.at(number, element.row, element.column); };
    const auto move = [&](Index number) {
      return moved[table.extent.offset(number, element.row, element.column)] - quantile(number);
    };
    Index below = 0;
    Index above = table.extent.planes - 1;
    while (above - below > 1) {
      const Index between = (below + above) / 2;
      (quantile(between) <= value ? below : above) = between;
    }
    value += mix(move(below), move(above),
                 clamped((value - quantile(below)) / (quantile(above) - quantile(below)), 0.0F, 1.0F));
  }
};

}  // namespace strata::internal
