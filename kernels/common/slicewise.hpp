// Parallel beam with the axis along z. The operator factors into a linear interpolation between slices and
// rows, and a 2D operator that all levels share. Kernels do the first while they stage their input, and the
// second for many levels at once. Both directions of the 2D operator have the form
//   output(point) = factor(point) * sum over lines of gain(line) * line[position(point, line)],
// where a line is a view and a point a voxel, or a line is a row of voxels and a point a ray.
#pragma once

#include <vector>

#include "kernels/common/image_stack.hpp"
#include "kernels/common/pair.hpp"

namespace strata {

struct alignas(16) SliceLine {
  float per_p;
  float per_q;
  float constant;
  float gain;  ///< at most 1 in a SlicewisePass

  STRATA_PORTABLE float position(float p, float q) const { return p * per_p + (q * per_q + constant); }
};

/// Joseph's hat is a voxel wide within its planes. Seen from a view's line, that is 1 / this many pixels.
STRATA_PORTABLE float hat_sharpness(float per_p, float per_q) {
  return 1 / greater(std::abs(per_p), std::abs(per_q));
}

/// Points whose outputs are adjacent in memory: point i has the coordinates (p_at(i), q).
struct PointRow {
  float p;
  float p_step;
  float q;
  float factor;
  int line;  ///< of a Sink

  STRATA_PORTABLE float p_at(int i) const { return p + static_cast<float>(i) * p_step; }
};

/// Output level n reads the input stack at row first + n * step.
struct LevelMap {
  double first;
  double step;

  struct Taps {
    Index row;
    float fraction;  ///< the share of the next row
  };

  STRATA_PORTABLE Taps taps(Index level) const {
    constexpr double kSnap = 1e-6;  // a level that falls on a row reads that row alone
    const double position = first + static_cast<double>(level) * step;
    const double below = std::floor(position + kSnap);
    return {static_cast<Index>(below), position - below < kSnap ? 0 : static_cast<float>(position - below)};
  }
};

STRATA_PORTABLE float read_level(const ImageStack& stack, Index line, LevelMap::Taps taps, Index sample) {
  const float below = stack.at(line, taps.row, sample);
  return taps.fraction == 0 ? below : mix(below, stack.at(line, taps.row + 1, sample), taps.fraction);
}

/// The 2D operator, in one direction.
struct SlicewisePass {
  int axis;  ///< that drives a forward pass
  std::vector<SliceLine> lines;
  std::vector<PointRow> point_rows;  ///< neighbours in this list read neighbouring samples
  Index points_per_row;
  bool sharpened = false;  ///< whether a line's hat is narrowed by hat_sharpness
};

/// The column on which each view sees the voxel (p, q), and its weight in back-projection.
std::vector<SliceLine> view_lines(const Subproblem& part);

/// One for each driving axis in use.
std::vector<SlicewisePass> slicewise_forward(const Subproblem& part);
SlicewisePass slicewise_back(const Subproblem& part, Pair pair);

/// Whether `pair` has this form. The transpose has it if its hat is from 1 to `sharpest` times as narrow as a
/// pixel's, and slices are a row apart.
bool is_slicewise(const Subproblem& part, Pair pair, float sharpest = INFINITY);

/// What a pass reads of a tile, and the levels that it makes.
struct SlicewiseInput {
  ImageStack stack;  ///< one layer for each line
  LevelMap level_map;
  Index levels;
};

/// The interpolation between slices and rows.
class SlicewiseLevels {
 public:
  /// `part` must have a slicewise_form.
  explicit SlicewiseLevels(const Subproblem& part);

  SlicewiseInput forward(const Tile& tile, int axis, const float* volume) const;
  SlicewiseInput back(const Tile& tile, const float* scan) const;

 private:
  Grid grid_;
  Index columns_;
  SliceRows form_;
};

/// The most that `size(lines, width, levels)` gives for any pass within `limits`.
template <class Size>
Index largest_pass(const TileLimits& limits, Size size) {
  return greater(size(limits.back.views, limits.columns, limits.back.slices),
                 greater(size(limits.grid.nx, limits.grid.ny, limits.forward.rows),
                         size(limits.grid.ny, limits.grid.nx, limits.forward.rows)));
}

}  // namespace strata
