// How well pairs of images mirror each other about a line, at one scale.
#pragma once

#include "calibrate/opposite_views.hpp"

namespace strata {

/// In the scan's pixels. The column is that at the middle of the pairs' rows.
struct MirrorLine {
  double column = 0;
  double roll = 0;  ///< radians, towards later columns as rows go on
};

struct MirrorPeak {
  MirrorLine line;
  double match = -1;  ///< the correlation of the images' slopes across the line
  double rival = 0;   ///< the best of any other peak, or of chance
};

/// Of the parabola through three values a step apart: the place from -1 to 1, and the height.
std::pair<double, double> parabola_top(double before, double at, double after);

class MirrorMatch {
 public:
  /// It keeps a reference to `pairs`, whose columns it bins.
  MirrorMatch(const MirrorPairs& pairs, Index bin);

  /// The best line of the same roll, within `reach` columns of `line`.
  MirrorPeak best_near(MirrorLine line, double reach) const;

 private:
  /// Smoothed slopes along a line across the axis, shifted to put the axis where it is in the middle row.
  void take_slopes(const std::vector<float>& side, Index pair, Index row, MirrorLine line,
                   std::vector<float>& slopes) const;

  const MirrorPairs& pairs_;
  Index bin_;
  Extent extent_;
  double sigma_down_;
  std::array<std::vector<float>, 2> sides_;
};

}  // namespace strata
