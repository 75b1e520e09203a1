// What a solver may know of the problem. It sees neither the back end's kind nor the other ranks.
#pragma once

#include <functional>

#include "kernels/common/operator.hpp"

namespace strata {

/// Facts about A^T 1 that hold for all views together, and so for every rank of a slab.
struct Coverage {
  Range uniform_slices;  ///< slices of the whole grid that have the same image
  double per_view = 0;   ///< what one view adds to a central voxel
};

Coverage coverage_of(const ScanGeometry& geometry, const Grid& grid);

struct LinearSystem {
  Backend& backend;
  Operator& projector;  ///< A, of the whole problem
  const Subproblem& part;
  Coverage coverage;
  const std::uint8_t* owned_rows;  ///< in compute memory; see ExchangePlan
  std::function<double(double)> sum_over_ranks;
};

}  // namespace strata
