// Finds a scan's geometry from its views: the pose of each view, the constants of its orbit, or both. It
// starts from a first guess, and then fits the geometry together with a volume, from a coarse grid to a finer
// one. docs/alignment.md describes the method for users.
#pragma once

#include "align/comparison.hpp"
#include "align/search_request.hpp"

namespace strata::internal {

struct FoundConstant {
  Unknown unknown;
  double value = 0;
  double uncertainty = 0;  ///< a standard deviation; infinite if the views do not determine the value
  bool is_applied = false;
};

struct FoundGeometry {
  TrialGeometry geometry;
  std::vector<FoundConstant> constants{};
  GeometryComparison comparison{};
  Index factor = 1;  ///< by which the finest level's pixels are wider than the measured ones
  bool is_short_of_memory = false;
  /// By how many measured pixels the finest level moved the poses, as a root mean square.
  double last_change = 0;
  /// The roll that the views clearly show, if it is far from one that was not to be changed.
  std::optional<double> other_roll{};
};

/// Collective. Each rank calls `load` once for each view of its share. Every rank gets the whole result.
FoundGeometry find_geometry(const FitContext& context, const LoadViews& load, const GeometrySearch& search);

}  // namespace strata::internal
