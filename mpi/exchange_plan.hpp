// Which rows a slab shares with which other slabs of its view group. A pure function of the decomposition.
#pragma once

#include <cstdint>

#include "mpi/decomposition.hpp"

namespace strata {

/// What two slabs send each other in one round; both directions have this shape.
struct Transfer {
  Index peer_slab;
  Range views;   ///< positions in ExchangePlan::view_table
  Range rows;    ///< counted from this rank's first row
  Index offset;  ///< in the round's buffers
};

struct ExchangePlan {
  /// A view belongs to one round, the same on every rank, so a row is sent to all peers before any is added.
  std::vector<std::vector<Transfer>> rounds;
  std::vector<int> view_table;  ///< positions among this rank's views
  Index buffer_floats = 0;      ///< the most that a round sends

  /// [view][row]: 1 where this is the lowest slab that holds the row, and so the one to count or write it.
  std::vector<std::uint8_t> owned_rows;
};

/// `shares` are those of one view group, in the order of their slabs.
ExchangePlan plan_exchange(const std::vector<Share>& shares, Index own_slab, Index columns);

}  // namespace strata
