// Decides which slab of a view group owns each line of the scan, where their shadows overlap. A slab owns
// about the lines that it projects onto, so that little has to travel, and as many as its share of each line
// adds up to, so that memory is evenly spread.
//
// Usually a slab owns a band of rows in all views. If the detector climbs along the grid, as on a helix, it
// owns whole views instead.
#pragma once

#include <span>

#include "geometry/view_maps.hpp"

namespace strata::internal {

class Ownership {
 public:
  Ownership(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid);

  bool is_by_views() const { return !slice_of_view_.empty(); }

  /// By views: whether `slab` owns `view`, and how many of the scan's views it owns.
  bool owns(Range slab, Index view) const { return slab.contains(slice_of_view_[view]); }
  Index views_of(Range slab) const { return first_view_of(slab.end) - first_view_of(slab.first); }

  /// By rows: the band of `slab`. The bands of all slabs make up `seen`.
  Range rows_of(Range slab, Range seen) const;

  /// The rows that the whole grid projects onto.
  Range seen_rows() const { return seen_rows_; }

 private:
  void divide_rows(std::span<const PixelMap<double>> maps, Detector detector, const Grid& grid);
  Index first_view_of(Index slice) const { return divide_up(slice * seen_views_, slices_); }

  Index slices_;
  Index seen_views_ = 0;
  Range seen_rows_;
  std::vector<Index> slice_of_view_;  ///< -1 for a view that does not see the grid
  std::vector<Index> row_cuts_;       ///< at the lower face of each slice, and then at the grid's upper face
};

}  // namespace strata::internal
