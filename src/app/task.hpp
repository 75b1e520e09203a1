#pragma once

#include "geometry/sampling.hpp"
#include "solvers/linear_system.hpp"

namespace strata {

/// What is planned and computed. It may differ from the user's scan and grid: binned, widened or padded.
struct Task {
  ScanGeometry geometry;
  Grid grid;
  Sampling sampling;  ///< from the setup's pixels to the geometry's
  Needs needs;
  Index first_row = 0;      ///< of the sampled ones, that is the geometry's first
  Index loading_bytes = 0;  ///< that its corrections take; a method adds them to its needs
};

}  // namespace strata
