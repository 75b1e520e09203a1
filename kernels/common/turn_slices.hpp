// Turning a volume about z.
#pragma once

#include <cmath>

#include "kernels/common/site.hpp"

namespace strata {

/// Sites are those of the result. Each is a sum of B-splines, which are zero beyond the coefficients.
struct TurnSlices {
  const float* coefficients;
  Extent stored;  ///< may be wider than the result, about the same centre
  Extent extent;
  double cosine;
  double sine;
  int taps;  ///< along each axis: 1, 2 or 4
  float* slices;

  STRATA_PORTABLE float weight(double offset) const {
    const auto distance = static_cast<float>(std::abs(offset));
    if (taps < 4) return taps == 1 ? 1 : 1 - distance;
    const float outer = 2 - distance;
    const float inner = greater(1 - distance, 0.F);
    return (outer * outer * outer - 4 * inner * inner * inner) / 6;
  }

  STRATA_PORTABLE void operator()(Site site) const {
    const double x = static_cast<double>(site.column) - middle(extent.columns);
    const double y = static_cast<double>(site.row) - middle(extent.rows);
    const double column = cosine * x + sine * y + middle(stored.columns);
    const double row = cosine * y - sine * x + middle(stored.rows);
    const auto around = [&](double position, Index count) {
      const auto first = static_cast<Index>(std::floor(position + 1 - 0.5 * taps));
      return intersection({first, first + taps}, {0, count});
    };
    const Range columns = around(column, stored.columns);
    const Range rows = around(row, stored.rows);
    float sum = 0;
    for (Index down = rows.first; down < rows.end; ++down) {
      float line = 0;
      for (Index across = columns.first; across < columns.end; ++across)
        line += weight(column - static_cast<double>(across)) *
                coefficients[stored.offset(site.plane, down, across)];
      sum += weight(row - static_cast<double>(down)) * line;
    }
    slices[site.offset] = sum;
  }
};

}  // namespace strata
