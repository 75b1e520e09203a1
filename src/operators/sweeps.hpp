// The order in which a part that does not fit passes through compute memory. A pure function of the geometry.
//
// A sweep keeps one block of the output there until it is complete, and streams past it all of the input that
// it depends on. So nothing is read back to be added to.
#pragma once

#include <span>

#include "kernels/common/tiling.hpp"

namespace strata {

/// Each direction divides the same memory in its own way, among two inputs and its outputs.
struct StreamShape {
  static constexpr Index kInputs = 2;

  struct Direction {
    Index input_floats = 0;
    Index outputs = 1;  ///< with two, one is put away while the next is made
  };

  Index floats = 0;
  Direction forward;
  Direction back;
  Index forward_batches = 1;  ///< batches of views in a forward sweep; a back-projected tile has one
  LevelSteps steps;

  Index output_floats(Direction direction) const {
    return greater<Index>(floats - kInputs * direction.input_floats, 0) / direction.outputs;
  }
};

struct Sweep {
  Tile output;              ///< its views and rows when forward, its slab when back
  std::vector<Tile> tiles;  ///< none if the output sees nothing
};

struct Sweeps {
  Range views;
  std::vector<Sweep> forward;
  std::vector<Sweep> back;
};

/// The largest tiles of a part of this extent, whose batches have up to `batch_views` views. A size is 0 if
/// the shape is too small for it.
TileLimits stream_limits(const StreamShape& shape, const Grid& grid, Index slices, Extent scan,
                         Index batch_views);

/// `batches` are consecutive ranges of the part's views, and `limits` the stream_limits of all its batches.
Sweeps plan_sweeps(const Subproblem& part, std::span<const Range> batches, const StreamShape& shape,
                   const TileLimits& limits);

}  // namespace strata
