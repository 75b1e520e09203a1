// Computes which slices, views and detector rows each rank holds, as a pure function of the geometry. The
// volume is cut along z into slabs, and the views are divided into view groups. Each rank has one slab and
// one view group, so the ranks form a process grid. A group's views are further divided into batches, which
// are projected one after another.
#pragma once

#include "geometry/subproblem.hpp"

namespace strata::internal {

/// Ranks that hold the same slab have consecutive numbers, so that their allreduce stays within a node where
/// possible.
struct ProcessGrid {
  Index slabs = 1;
  Index view_groups = 1;

  Index slab_of(Index rank) const { return rank / view_groups; }
  Index group_of(Index rank) const { return rank % view_groups; }
};

/// The nearest slab on each side of a given one that is not empty, if there is such a slab.
struct AdjacentSlabs {
  std::optional<int> before;
  std::optional<int> after;
};

/// Slab i holds the slices from cuts[i] up to, but not including, cuts[i + 1].
AdjacentSlabs adjacent_slabs(const std::vector<Index>& cuts, Index slab);

/// One rank's part of the volume and of the scan. The rank holds only those views of its group in which the
/// slab projects onto the detector.
struct Share {
  Range slab;
  Range rows;                  ///< the slab's shadow: the rows that it projects onto in those views
  std::vector<Range> views;    ///< numbers in the whole scan, in the order in which they are held
  std::vector<Range> places;   ///< the positions of those views in ViewGroup::views, ascending
  std::vector<Range> batches;  ///< each batch's positions among the views that are held

  Index view_count() const { return batches.back().end; }
  std::vector<Index> view_list() const;

  /// The number of held views whose position in ViewGroup::views is less than `place`.
  Index position_of(Index place) const;
};

/// A view group's views, listed batch after batch. Every ordered subset has the same number of batches, and a
/// subset's batches are consecutive.
struct ViewGroup {
  std::vector<Index> views;    ///< numbers in the whole scan
  std::vector<Range> batches;  ///< ranges of positions in `views`
};

/// How a group's views of one subset are divided into batches.
struct Batching {
  Index batches = 1;
  bool as_taken = false;  ///< keep the scan's order, so that a batch of a helix sees few slices
};

/// The most views that one group or batch gets when `views` are divided among `parts` of them.
Index most_views_in_share(Index views, Index parts);

class Decomposition {
 public:
  /// The object keeps references to `geometry` and `grid`.
  /// If `grouping` is given, its views say which of the scan's views belong together, in place of their own.
  Decomposition(const ScanGeometry& geometry, const Grid& grid, Index subsets = 1,
                const ScanGeometry* grouping = nullptr);

  /// Returns group number `group` of `groups`. A group takes the same range of angles from each sixteenth of
  /// a turn, and a batch takes one range from each quarter turn. Neighbouring views, and views a quarter turn
  /// apart, thus stay together, which the kernels need for speed. The groups also get equal work: each spans
  /// the whole height of a helix, and each has as many of the rays that run along a grid axis, which have the
  /// most samples.
  ViewGroup view_group(Index groups, Index group, Batching batching) const;

  /// Returns the group's Share of each slab between consecutive `cuts`.
  std::vector<Share> shares(const ViewGroup& group, const std::vector<Index>& cuts) const;

  Subproblem subproblem(const Share& share) const;

 private:
  const ScanGeometry& geometry_;
  const Grid& grid_;
  std::vector<PixelMap<double>> maps_;
  std::vector<Index> azimuths_;
  std::vector<std::vector<Index>> subsets_;  ///< each sorted by azimuth within a sixteenth of a turn
};

}  // namespace strata::internal
