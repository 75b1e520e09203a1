// Works out one rank's part of a layout: what it projects and owns, and the rounds of all its exchanges.
#pragma once

#include "mpi/distributed_operator.hpp"
#include "planning/planner.hpp"

namespace strata::internal {

struct RankPart {
  Share share;
  LocalExtent extent;
  RankSchedule schedule;
  /// For each [view][row] of the rank's own scan, 1 unless the rank of an earlier slab has that line too.
  /// Only slabs that exchange no rows can have lines in common.
  std::vector<std::uint8_t> counted_rows;
};

RankPart rank_part(const Planner& planner, const Layout& layout, Index rank);

}  // namespace strata::internal
