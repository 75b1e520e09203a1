// How the ranks of a filter share a volume.
#pragma once

#include "mpi/transport.hpp"

namespace strata {

/// The ranks that filter a volume, and what each may use.
struct Team {
  Backend& backend;
  const Communicator& world;
  TransportKind transport;
  Index memory;
};

/// Slabs and blocks begin at multiples of `step`.
struct Slabs {
  Index slices = 0;
  Index ranks = 1;
  Index step = 1;
  Index block = 1;

  Range of(Index rank) const {
    const Range steps = even_share({0, slices / step}, ranks, rank);
    return {steps.first * step, rank + 1 == ranks ? slices : steps.end * step};
  }
  /// The last slab is the thickest.
  Index rounds() const { return divide_up(of(ranks - 1).size(), block); }
  /// It may be empty.
  Range block_of(Index rank, Index round) const {
    return intersection(Range{0, block}.shifted(of(rank).first + round * block), of(rank));
  }
};

/// With blocks that keep the back end busy, or less if `floats_for(block)` would not fit. Else an InputError.
Slabs plan_slabs(const Team& team, Extent volume, Index step,
                 const std::function<Index(Index block)>& floats_for);

}  // namespace strata
