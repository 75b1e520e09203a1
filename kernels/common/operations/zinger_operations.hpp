// Removes zingers and spots, which are outliers in one view alone.
#pragma once

#include <cmath>

#include "kernels/common/operations/counted_rows.hpp"
#include "kernels/common/operations/median.hpp"

namespace strata::internal {

/// Replaces a pixel by the median of its window of `size` x `size` pixels if it differs from that median by
/// more than `threshold`. At the detector's edges, the window moves inwards. Returns the number of pixels
/// replaced in the counted rows.
struct RemoveZingers {
  const float* frames;
  Extent frames_extent;
  Index first_row;
  float threshold;
  Index size;
  float* output;
  CountedRows counted;

  STRATA_PORTABLE Sums<1> operator()(ElementIndex element) const {
    const auto window = [&](Index middle, Index length) {
      const auto first = greater<Index>(lesser(middle - size / 2, length - size), 0);
      return Range{first, lesser(first + size, length)};
    };
    const Range rows = window(first_row + element.row, frames_extent.rows);
    const Range columns = window(element.column, frames_extent.columns);
    const float* corner = frames + frames_extent.offset(element.plane, rows.first, columns.first);
    const float value = frames[frames_extent.offset(element.plane, first_row + element.row, element.column)];
    // If most of the window is within the threshold of this pixel, then so is the median. That holds for most
    // pixels, and is quicker to test than the median is to find.
    Index far = 0;
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index column = 0; column < columns.size(); ++column)
        far += std::abs(corner[row * frames_extent.columns + column] - value) > threshold ? 1 : 0;
    }
    const Index count = rows.size() * columns.size();
    const float median = 2 * far < count ? value : median_of(count, [&](Index i) {
      return corner[i / columns.size() * frames_extent.columns + i % columns.size()];
    });
    const bool is_zinger = std::abs(value - median) > threshold;
    output[element.offset] = is_zinger ? median : value;
    return {{is_zinger && counted.has(element) ? 1. : 0.}};
  }
};

/// The pixels of a frame that form a square about one of them, `radius` away from it.
struct Surround {
  const float* frame;
  Extent extent;
  Index row;
  Index column;
  Index radius;

  STRATA_PORTABLE float middle() const { return frame[extent.offset(0, row, column)]; }

  /// By how much `sign` times the middle pixel exceeds all of the square but one pixel, or 0 if that is not
  /// above `least`. So a compact spot stands out, and neither an edge nor a line that crosses the square
  /// does.
  STRATA_PORTABLE float prominence(float sign, float least) const {
    const float value = middle();
    float lowest = INFINITY;
    float next = INFINITY;
    Index count = 0;
    for (Index i = 0; i < 8 * radius; ++i) {
      const Place place = place_of(i);
      if (!Range{0, extent.rows}.contains(place.row) || !Range{0, extent.columns}.contains(place.column))
        continue;
      const float height = sign * (value - frame[extent.offset(0, place.row, place.column)]);
      next = lesser(next, greater(lowest, height));
      lowest = lesser(lowest, height);
      if (next <= least) return 0;
      ++count;
    }
    // At the frame's edge, a line crosses what is left of the square only once.
    const float height = count < 2 ? 0 : count < 8 * radius ? lowest : next;
    return height > least ? height : 0;
  }

  STRATA_PORTABLE float median() const {
    return median_of(8 * radius, [&](Index i) {
      const Place place = place_of(i);
      return frame[extent.offset(0, clamped<Index>(place.row, 0, extent.rows - 1),
                                 clamped<Index>(place.column, 0, extent.columns - 1))];
    });
  }

 private:
  struct Place {
    Index row;
    Index column;
  };

  /// The four sides take turns, so that a test on a slope ends early.
  STRATA_PORTABLE Place place_of(Index i) const {
    const Index sense = (i & 1) == 0 ? 1 : -1;
    const Index along = sense * (i / 4 - radius);
    return (i & 2) == 0 ? Place{row + sense * radius, column + along}
                        : Place{row - along, column + sense * radius};
  }
};

/// What counts as a spot. A bright one has a lower line integral than its surround, and a dense one a higher.
struct SpotFilter {
  float bright = INFINITY;  ///< the least height of each kind; infinite for a kind that is left alone
  float dense = INFINITY;
  float growth = 0;  ///< the noise at a line integral b is exp(growth b) times that at 0
  Index radius = 1;  ///< of the widest surround

  /// A pixel's prominence, scaled by the noise from its surround's line integral to 0. It is 0 unless it is
  /// above `least`.
  STRATA_PORTABLE float height_of(const Surround& surround, float sign, float least) const {
    const float prominence = least < INFINITY ? surround.prominence(sign, least) : 0;
    if (prominence == 0) return 0;
    const float height =
        prominence * std::exp(-growth * greater(surround.middle() - sign * prominence, 0.0F));
    return height > least ? height : 0;
  }
};

/// Replaces each pixel of a spot by the median of the widest surround from which it stands out. Returns the
/// number of pixels replaced in the counted rows.
struct RemoveSpots {
  const float* frames;
  Extent frames_extent;
  Index first_row;
  SpotFilter filter;
  float* output;
  CountedRows counted;

  STRATA_PORTABLE Sums<1> operator()(ElementIndex element) const {
    const float* frame = frames + element.plane * frames_extent.plane_size();
    const Index row = first_row + element.row;
    for (Index radius = filter.radius; radius > 0; --radius) {
      if (const Surround surround{frame, frames_extent, row, element.column, radius};
          filter.height_of(surround, -1, filter.bright) > 0 ||
          filter.height_of(surround, 1, filter.dense) > 0) {
        output[element.offset] = surround.median();
        return {{counted.has(element) ? 1. : 0.}};
      }
    }
    output[element.offset] = frame[frames_extent.offset(0, row, element.column)];
    return {};
  }
};

}  // namespace strata::internal
