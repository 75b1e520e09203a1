// Who holds what: ranks form a grid of z-slabs by view groups. A pure function of the geometry.
#pragma once

#include "geometry/subproblem.hpp"

namespace strata {

/// Ranks that hold the same slab are adjacent, so that their allreduce stays within a node where it can.
struct ProcessGrid {
  Index slabs = 1;
  Index view_groups = 1;

  Index slab_of(Index rank) const { return rank / view_groups; }
  Index group_of(Index rank) const { return rank % view_groups; }
};

/// The nearest slabs that have slices, on each side of one.
struct AdjacentSlabs {
  std::optional<int> before;
  std::optional<int> after;
};

/// Slabs lie between consecutive `cuts`.
AdjacentSlabs adjacent_slabs(const std::vector<Index>& cuts, Index slab);

/// One rank's part of the volume and of the scan. It holds those of its group's views that see the slab.
struct Share {
  Range slab;
  Range rows;                  ///< the slab's shadow in those views
  std::vector<Range> views;    ///< in the order in which they are held
  std::vector<Range> places;   ///< where they stand in the group's list of views, ascending
  std::vector<Range> batches;  ///< positions among the views held

  Index view_count() const { return batches.back().end; }
  std::vector<Index> view_list() const;

  /// How many of the views held stand before `place`.
  Index position_of(Index place) const;
};

/// A group's views, batch after batch. Each ordered subset has as many batches, and they follow one another.
struct ViewGroup {
  std::vector<Index> views;
  std::vector<Range> batches;
};

/// How a group's views of one subset are put into batches.
struct Batching {
  Index batches = 1;
  bool as_taken = false;  ///< in the scan's order, so that a batch of a helix sees few slices
};

/// The most views that a group or a batch gets, when `views` are shared among `parts`.
Index most_views_in_share(Index views, Index parts);

class Decomposition {
 public:
  /// It keeps references to its arguments.
  Decomposition(const ScanGeometry& geometry, const Grid& grid, Index subsets = 1);

  /// A group takes the same stretch of each sixteenth of a turn, and a batch one stretch of each quarter.
  /// That keeps both neighbours and quarter turns together for the kernels. It gives each group all of a
  /// helix, and as many of the rays along an axis, which have the most samples.
  ViewGroup view_group(Index groups, Index group, Batching batching) const;

  /// One for each slab between consecutive `cuts`.
  std::vector<Share> shares(const ViewGroup& group, const std::vector<Index>& cuts) const;

  Subproblem subproblem(const Share& share) const;

 private:
  const ScanGeometry& geometry_;
  const Grid& grid_;
  std::vector<PixelMap<double>> maps_;
  std::vector<Index> azimuths_;
  std::vector<std::vector<Index>> subsets_;  ///< each in order of its place in a sector
};

}  // namespace strata
