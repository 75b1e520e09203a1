// Who holds what: ranks form a grid of z-slabs by view groups. A pure function of the geometry.
#pragma once

#include <optional>

#include "geometry/subproblem.hpp"

namespace strata {

/// Ranks that hold the same slab are adjacent, since they exchange the most.
struct ProcessGrid {
  Index slabs = 1;
  Index view_groups = 1;

  Index slab_of(Index rank) const { return rank / view_groups; }
  Index group_of(Index rank) const { return rank % view_groups; }
};

/// One rank's part of the volume and of the scan.
struct Share {
  Range slab;
  std::vector<Range> views;  ///< those of its group that see the slab, ascending
  Range rows;                ///< the slab's shadow in those views

  Index view_count() const;
  std::vector<Index> view_list() const;
};

class Decomposition {
 public:
  /// Without `view_groups`, takes the process grid in which the fullest rank holds least.
  Decomposition(const ScanGeometry& geometry, const Grid& grid, Index ranks,
                std::optional<Index> view_groups);

  ProcessGrid process_grid() const { return process_grid_; }
  Share share(Index slab, Index group) const { return share(process_grid_, slab, group); }
  Subproblem subproblem(const Share& share) const;

 private:
  Share share(ProcessGrid process_grid, Index slab, Index group) const;
  double fullest_rank(ProcessGrid process_grid) const;

  ScanGeometry geometry_;
  Grid grid_;
  std::vector<PixelMap<double>> maps_;
  ProcessGrid process_grid_;
};

}  // namespace strata
