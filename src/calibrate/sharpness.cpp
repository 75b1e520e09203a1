#include "calibrate/sharpness.hpp"

#include <cmath>

#include "kernels/common/operations/constraint_operations.hpp"

namespace strata::internal {

double sharpness_of(std::span<const float> slice, Extent extent) {
  const Mask mask{extent.columns - 2, extent.rows - 2, 0, true};
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (Index row = 1; row + 1 < extent.rows; ++row) {
    for (Index column = 1; column + 1 < extent.columns; ++column) {
      if (mask.hides({0, row - 1, column - 1, 0})) continue;
      // Sobel's differences, whose smoothing keeps the finest noise from deciding the score.
      const auto slope = [&, own = extent.offset(0, row, column)](Index along, Index beside) {
        const auto difference = [&](Index at) { return double{slice[at + along]} - slice[at - along]; };
        return difference(own - beside) + 2 * difference(own) + difference(own + beside);
      };
      const double length = std::hypot(slope(1, extent.columns), slope(extent.columns, 1));
      count += 1;
      sum += length;
      squares += length * length;
    }
  }
  return sum > 0 ? std::sqrt(count * squares) / sum : 0;
}

}  // namespace strata::internal
