// Removing the stripes of sinograms, which become rings. See docs/corrections.md.
//
// Sorted along the views, neighbouring columns are nearly alike whatever the object. Each column is reduced
// to its levels, the means of equal shares of its sorted values, and then mapped onto levels like its
// neighbours'. Tables are [level][row][column], and profiles [row][column].
#pragma once

#include "kernels/common/median.hpp"
#include "kernels/common/site.hpp"

namespace strata {

/// The measured columns of some rows of all views.
struct Sinograms {
  float* first;
  Extent extent;
  Index pitch;  ///< of a row

  STRATA_PORTABLE float& at(Index view, Index row, Index column) const {
    return first[(view * extent.rows + row) * pitch + column];
  }
};

/// Two profiles: the mean size of the first and of the second difference between views.
struct MeasureRestlessness {
  Sinograms sinograms;
  float* changes;
  float* bends;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto change = [&](Index view) {
      return sinograms.at(view, site.row, site.column) - sinograms.at(view - 1, site.row, site.column);
    };
    float first = 0;
    float second = 0;
    for (Index view = 2; view < sinograms.extent.planes; ++view) {
      first += std::abs(change(view));
      second += std::abs(change(view) - change(view - 1));
    }
    changes[site.offset] = first / static_cast<float>(sinograms.extent.planes);
    bends[site.offset] = second / static_cast<float>(sinograms.extent.planes);
  }
};

/// Turns `bends` into 1 for a column that hardly follows the views, or that jumps about, and else 0. An
/// object's edge changes much too, but smoothly.
struct MarkDeadColumns {
  const float* changes;
  Index columns;
  Index width;
  float* bends;

  STRATA_PORTABLE void operator()(Site site) const {
    constexpr float kRounding = 1e-5F;
    constexpr Index kNear = 7;
    const auto at = [&](Index column) { return changes[site.row * columns + column]; };
    const float own = at(site.column);
    const float usual = median_around(site.column, width, columns, at);
    const bool jumps = own > 2 * greater(usual, median_around(site.column, kNear, columns, at)) &&
                       bends[site.offset] > 1.2F * own;
    bends[site.offset] = usual > kRounding && (own < usual / 10 || jumps) ? 1 : 0;
  }
};

/// Interpolates between the nearest good columns.
struct FillDeadColumns {
  Sinograms sinograms;
  const float* dead;

  STRATA_PORTABLE void operator()(Site site) const {
    const Index columns = sinograms.extent.columns;
    const float* marks = dead + site.row * columns;
    if (marks[site.column] == 0) return;
    Index left = site.column;
    Index right = site.column;
    while (left >= 0 && marks[left] != 0) --left;
    while (right < columns && marks[right] != 0) ++right;
    if (left < 0 && right == columns) return;
    const auto at = [&](Index column) { return sinograms.at(site.plane, site.row, column); };
    sinograms.at(site.plane, site.row, site.column) =
        mix(at(left < 0 ? right : left), at(right == columns ? left : right),
            static_cast<float>(site.column - left) / static_cast<float>(right - left));
  }
};

/// One step of a bitonic sort along the planes, in the form that always puts the lesser first, so that planes
/// beyond the last are simply skipped. Sites are (pair of planes, row, column).
struct OrderPlanes {
  float* values;
  Extent extent;
  Index bit;   ///< that the first plane of a pair lacks
  Index flip;  ///< from its number to the second's

  struct Row {
    float* first;
    float* second;  ///< null beyond the last plane

    STRATA_PORTABLE void operator()(Site site) const {
      if (second == nullptr) return;
      const float one = first[site.column];
      const float other = second[site.column];
      first[site.column] = lesser(one, other);
      second[site.column] = greater(one, other);
    }
  };

  STRATA_PORTABLE Row along_row(Index pair, Index row) const {
    const Index plane = 2 * (pair & ~(bit - 1)) + (pair & (bit - 1));
    if ((plane ^ flip) >= extent.planes) return {nullptr, nullptr};
    return {values + extent.offset(plane, row, 0), values + extent.offset(plane ^ flip, row, 0)};
  }
};

struct AverageLevels {
  const float* sorted;
  Extent extent;
  Index levels;
  float* table;

  STRATA_PORTABLE void operator()(Site site) const {
    const Range share{extent.planes * site.plane / levels, extent.planes * (site.plane + 1) / levels};
    float sum = 0;
    for (Index plane = share.first; plane < share.end; ++plane)
      sum += sorted[extent.offset(plane, site.row, site.column)];
    table[site.offset] = sum / static_cast<float>(share.size());
  }
};

/// A table that is read.
struct LevelTable {
  const float* values;
  Extent extent;

  STRATA_PORTABLE float at(Index level, Index row, Index column) const {
    return values[extent.offset(level, row, column)];
  }
};

/// The step from the column before, less the slope around it.
struct FindJumps {
  LevelTable table;
  float* jumps;

  STRATA_PORTABLE void operator()(Site site) const {
    constexpr Index kSlopeWidth = 9;
    const auto step = [&](Index column) {
      return table.at(site.plane, site.row, column) -
             table.at(site.plane, site.row, greater<Index>(column - 1, 0));
    };
    jumps[site.offset] =
        step(site.column) - median_around(site.column, kSlopeWidth, table.extent.columns, step);
  }
};

/// A profile: the jump that most levels share, since an object's edges move with the level. For large
/// stripes, the middle half of the levels must have it within a factor of two, and it must have no mirror
/// image about the axis, as the edges of a centred tube do.
struct FindSharedJumps {
  LevelTable jumps;
  bool for_large;
  float axis;  ///< a column; far outside if it is not known
  float* profile;

  STRATA_PORTABLE void operator()(Site site) const {
    const Index levels = jumps.extent.planes;
    const auto at_rank = [&](Index rank, Index column) {
      return ranked(levels, rank, [&](Index level) { return jumps.at(level, site.row, column); });
    };
    const float low = at_rank(levels / 4, site.column);
    const float high = at_rank(levels - 1 - levels / 4, site.column);
    float shared = clamped(0.0F, low, high);
    if (for_large && !(high < 2 * low || low > 2 * high)) shared = 0;
    // A jump lies half a column before its own.
    const Index mirror = static_cast<Index>(2 * axis) + 1 - site.column;
    const Range across = intersection({mirror, mirror + 2}, {0, jumps.extent.columns});
    for (Index column = across.first; for_large && shared != 0 && column < across.end; ++column) {
      if (const float ratio = -at_rank(levels / 2, column) / shared; ratio > 0.5F && ratio < 2) shared = 0;
    }
    profile[site.offset] = shared;
  }
};

/// Adds up the shared jumps along each row in place, which leaves the stripes without the object. Sites are
/// (level, row, 0).
struct SumJumps {
  LevelTable table;
  const float* shared;
  float* jumps;

  STRATA_PORTABLE void operator()(Site site) const {
    // Of the row's range. Any lower, and single edges of the many faint stripes pair up into false large
    // ones.
    constexpr float kLeastJump = 0.02F;
    const Index columns = table.extent.columns;
    float lowest = INFINITY;
    float highest = -INFINITY;
    for (Index column = 0; column < columns; ++column) {
      lowest = lesser(lowest, table.at(0, site.row, column));
      highest = greater(highest, table.at(table.extent.planes - 1, site.row, column));
    }
    float* line = jumps + site.offset * columns;
    float sum = 0;
    for (Index column = 0; column < columns; ++column) {
      const float size = std::abs(shared[site.row * columns + column]);
      if (size > kLeastJump * (highest - lowest)) sum += clamped(line[column], -3 * size, 3 * size);
      line[column] = sum;
    }
  }
};

/// What takes each entry to the median of the columns around it.
struct MoveToMedian {
  LevelTable table;
  Index width;
  float* moves;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto at = [&](Index column) { return table.at(site.plane, site.row, column); };
    moves[site.offset] = median_around(site.column, width, table.extent.columns, at) - at(site.column);
  }
};

/// A median also clips an object's ridges, but only in a few levels of a column, and its domes, which have no
/// jumps. So no move may be much larger than most of its column's, or than the jumps up and down on its two
/// sides. Sites are those of a profile.
struct LimitMoves {
  float* moves;
  Extent extent;
  const float* shared;
  Index reach;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto move = [&](Index level) -> float& { return moves[level * extent.plane_size() + site.offset]; };
    const auto largest = [&](Range offsets, float sign) {
      const Range columns = intersection(offsets.shifted(site.column), {0, extent.columns});
      float size = 0;
      for (Index column = columns.first; column < columns.end; ++column)
        size = greater(size, sign * shared[site.row * extent.columns + column]);
      return size;
    };
    const auto height = [&](float sign) {
      return lesser(largest({1 - reach, 1}, sign), largest({1, reach + 1}, -sign));
    };
    const float usual =
        ranked(extent.planes, (extent.planes - 1) / 4, [&](Index level) { return std::abs(move(level)); });
    const float limit = lesser(6 * usual, 3 * greater(height(1), height(-1)));
    for (Index level = 0; level < extent.planes; ++level) move(level) = clamped(move(level), -limit, limit);
  }
};

/// Moves each value as the levels around it move.
struct MapLevels {
  Sinograms sinograms;
  LevelTable table;
  const float* moved;  ///< the table as it should be

  STRATA_PORTABLE void operator()(Site site) const {
    float& value = sinograms.at(site.plane, site.row, site.column);
    const auto level = [&](Index number) { return table.at(number, site.row, site.column); };
    const auto move = [&](Index number) {
      return moved[table.extent.offset(number, site.row, site.column)] - level(number);
    };
    Index below = 0;
    Index above = table.extent.planes - 1;
    while (above - below > 1) {
      const Index between = (below + above) / 2;
      (level(between) <= value ? below : above) = between;
    }
    value += mix(move(below), move(above),
                 clamped((value - level(below)) / (level(above) - level(below)), 0.0F, 1.0F));
  }
};

}  // namespace strata
