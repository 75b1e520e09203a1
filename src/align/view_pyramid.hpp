// Holds a rank's share of the views at several resolutions, each half that of the next. These are the levels
// of a search for the geometry.
#pragma once

#include <deque>

#include "align/joint_fit.hpp"
#include "align/search_request.hpp"

namespace strata::internal {

class ViewPyramid {
 public:
  /// Collective. Loads each view once. It keeps references to the context's members.
  ViewPyramid(const FitContext& context, const LoadViews& load, const GeometrySearch& search);

  /// From the coarsest to the finest.
  const std::deque<CoarseViews>& levels() const { return levels_; }
  /// Whether more memory would have allowed a finer level.
  bool is_short_of_memory() const { return is_short_of_memory_; }

  /// The finest level that has at most `side` pixels a side, or else the coarsest.
  const CoarseViews& level_within(Index side) const;

  /// Collective. All ranks' views of a level.
  SmallViews gathered(const CoarseViews& level) const;

 private:
  FitContext context_;
  Index views_;
  std::deque<CoarseViews> levels_;
  bool is_short_of_memory_ = false;
};

}  // namespace strata::internal
