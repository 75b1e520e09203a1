// What a solver may know of the problem. It sees neither the back end's kind nor the other ranks.
#pragma once

#include <functional>

#include "geometry/subproblem.hpp"
#include "operators/operator.hpp"
#include "operators/store.hpp"

namespace strata {

/// Facts about A^T 1 that hold for all views together, and so for every rank of a slab.
struct Coverage {
  Range uniform_slices;  ///< slices of the whole grid that have the same image
  double per_view = 0;   ///< what one view adds to a central voxel

  /// Of Weights that store those slices once.
  Weights weights_for(Range slab) const {
    return {nullptr, intersection(uniform_slices, slab).shifted(-slab.first)};
  }
  Index weight_slices(Range slab) const { return weights_for(slab).stored_slice(slab.size()); }
};

Coverage coverage_of(const ScanGeometry& geometry, const Grid& grid);

struct LinearSystem {
  Store& store;
  Operator& projector;  ///< A, of the whole problem
  const Subproblem& part;
  Coverage coverage;
  const std::uint8_t* owned_rows;  ///< in compute memory; see ExchangePlan
  std::function<double(double)> sum_over_ranks;
};

/// What a command or a solver keeps on a rank. Plans are made from it.
struct Needs {
  Index volumes = 1;
  Index scans = 1;
  Index weights = 0;         ///< arrays of Coverage::weight_slices
  Index bytes_per_view = 0;  ///< always in compute memory
  Index operands = 1;        ///< the most arrays that a Step has beside its piece
  bool separates = false;    ///< whether slices that share no rays can be solved apart
};

}  // namespace strata
