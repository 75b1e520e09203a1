// What a solver may know of the problem. It sees neither the back end's kind nor the other ranks.
#pragma once

#include <functional>

#include "geometry/subproblem.hpp"
#include "kernels/common/pair.hpp"
#include "operators/operator.hpp"
#include "operators/store.hpp"

namespace strata {

/// Facts about A^T 1 that hold for all views together, and so for every rank of a slab.
struct Coverage {
  Range uniform_slices;  ///< slices of the whole grid that have the same image
  double per_view = 0;   ///< what one view adds to a central voxel
  double all_views = 0;

  /// Of Weights that store those slices once.
  Weights weights_for(Range slab) const {
    return {nullptr, intersection(uniform_slices, slab).shifted(-slab.first)};
  }
  Index weight_slices(Range slab) const { return weights_for(slab).stored_slice(slab.size()); }
};

Coverage coverage_of(const Subproblem& whole, Pair pair);

struct LinearSystem {
  Store& store;
  Operator& projector;  ///< A, of the whole problem
  const Subproblem& part;
  std::vector<Index> views;  ///< the numbers in the whole scan of those that are held
  Pair pair;
  Coverage coverage;
  const std::uint8_t* owned_rows;  ///< in compute memory; see ExchangePlan
  bool owns_slab;                  ///< one of the ranks that hold it does
  std::function<double(double)> sum_over_ranks;

  Array make_volume() const { return store.make(part.volume_extent()); }
  Array make_scan() const { return store.make(part.scan_extent()); }
  Mask mask_of(const Piece& piece, bool circular) const {
    return {part.grid.nx, part.grid.ny, piece.block.rows.first, circular};
  }
};

/// What a command or a solver keeps on a rank, and what it asks of the operator. Plans are made from it.
struct Needs {
  Index volumes = 1;
  Index scans = 1;
  Index weights = 0;          ///< arrays of Coverage::weight_slices
  Index halos = 0;            ///< arrays of one slice
  Index bytes_per_view = 0;   ///< always in compute memory
  Index workspace_bytes = 0;  ///< likewise
  Index operands = 1;         ///< the most arrays that a Step has beside its piece
  Index subsets = 1;
  Index volume_passes = 0;       ///< volumes read or written in an iteration, beside the projections
  Index halo_exchanges = 0;      ///< slices sent across each face in an iteration
  bool separates = false;        ///< whether slices that share no rays can be solved apart
  bool projects_forward = true;  ///< if not, any slices can
};

}  // namespace strata
