// A rank's links along both directions of the process grid.
#pragma once

#include "mpi/decomposition.hpp"
#include "mpi/transport.hpp"

namespace strata {

class GridLinks {
 public:
  /// Collective.
  GridLinks(Backend& backend, const Communicator& world, ProcessGrid process_grid, bool joins_slabs,
            TransportKind kind);

  /// For playing `rank` alone.
  GridLinks(Index rank, ProcessGrid process_grid, bool joins_slabs);

  /// To the other slabs of this view group, numbered by slab; null if there is nothing to exchange.
  Transport* across_slabs() const { return across_slabs_.get(); }

  /// To the other view groups of this slab; null if there are none.
  Transport* across_groups() const { return across_groups_.get(); }

  bool in_first_group() const { return in_first_group_; }

  /// Since the last call.
  Index take_bytes_sent() const;

 private:
  bool in_first_group_;
  std::unique_ptr<const Communicator> same_group_;
  std::unique_ptr<const Communicator> same_slab_;
  std::unique_ptr<Transport> across_slabs_;
  std::unique_ptr<Transport> across_groups_;
};

}  // namespace strata
