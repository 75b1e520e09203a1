// Computes which slices, views and detector rows each rank projects and which it owns, as a pure function of
// the geometry. The volume is cut along z into slabs, and the views are divided into view groups. Each rank
// projects one slab in one view group, so the ranks form a process grid. A group's views are further divided
// into batches, which are projected one after another.
#pragma once

#include "geometry/subproblem.hpp"
#include "mpi/exchange_plan.hpp"
#include "mpi/ownership.hpp"

namespace strata::internal {

/// Ranks that project the same slab have consecutive numbers, so that their merge stays within a node where
/// possible.
struct ProcessGrid {
  Index slabs = 1;
  Index view_groups = 1;

  Index slab_of(Index rank) const { return rank / view_groups; }
  Index group_of(Index rank) const { return rank % view_groups; }
  int rank_at(Index slab, Index group) const { return static_cast<int>(slab * view_groups + group); }

  /// The slices of `slab` that the rank in `group` owns.
  Range own_slices(Range slab, Index group) const { return even_share(slab, view_groups, group); }

  /// The slab is merged in `parts`, whose number divides that of the groups. These are the slices that the
  /// rank in `group` sends at a `step`. Ranks begin with different parts, so that all owners receive at every
  /// step, and each ends with the part that holds its own slices.
  Range merged_slices(Range slab, Index group, Index parts, Index step) const {
    return even_share(slab, parts, (group * parts / view_groups + 1 + step) % parts);
  }

  /// The parties to one step of the merge of slab number `number`, whose slices have `rows`.
  std::vector<Party> merge_parties(Index number, Range slab, Index rows, Index parts, Index step) const;
};

/// The ranks that own the slices next to a given rank's own, if there are such slices.
struct AdjacentRanks {
  std::optional<int> before;
  std::optional<int> after;
};

/// Slab i has the slices from cuts[i] up to, but not including, cuts[i + 1].
AdjacentRanks adjacent_ranks(ProcessGrid grid, const std::vector<Index>& cuts, Index rank);

/// Some slices of the volume, and some rows of some views of one view group.
struct Holding {
  Range slab;
  Range rows;
  std::vector<Range> views;   ///< numbers in the whole scan, in the order in which they are held
  std::vector<Range> places;  ///< the positions of those views in ViewGroup::views, ascending

  Index view_count() const { return count_in(views); }
  std::vector<Index> view_list() const;
  LineSet lines() const { return {places, rows}; }
};

/// What one rank projects: a slab, the views of its group in which that projects onto the detector, and its
/// shadow in them.
struct Share : Holding {
  std::vector<Range> batches;  ///< each batch's positions among the views that are held
  Holding own;                 ///< what the solver's arrays hold on this rank
};

/// The parties to the row exchange of one view group.
std::vector<Party> row_parties(std::span<const Share> shares, ProcessGrid grid, Index group);

/// A view group's views, listed batch after batch. Every ordered subset has the same number of batches, and a
/// subset's batches are consecutive.
struct ViewGroup {
  Index groups;
  Index number;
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

  /// Returns the group's Share of each slab between consecutive `cuts`. Unless they `share_rows`, each owns
  /// its whole shadow, even where another does too.
  std::vector<Share> shares(const ViewGroup& group, const std::vector<Index>& cuts, bool share_rows) const;

  Subproblem subproblem(const Holding& holding) const;
  const Ownership& ownership() const { return ownership_; }

 private:
  void divide_lines(const ViewGroup& group, std::vector<Share>& shares) const;

  const ScanGeometry& geometry_;
  const Grid& grid_;
  std::vector<PixelMap<double>> maps_;
  Ownership ownership_;
  std::vector<Index> azimuths_;
  std::vector<std::vector<Index>> subsets_;  ///< each sorted by azimuth within a sixteenth of a turn
};

}  // namespace strata::internal
