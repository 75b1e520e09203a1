// Groups the views of a scan into sets of up to four that lie a quarter turn apart. If a view and a voxel are
// both turned by 90 degrees about the grid's axis, the voxel projects to the same place on the detector. A
// projector can therefore compute one position and use it for all four views of a set.
#pragma once

#include <array>
#include <optional>

#include "geometry/subproblem.hpp"

namespace strata::internal {

struct QuarterTurns {
  /// The subproblem with one base view for each set. The base is the quarter turn of the set's views whose
  /// rays run nearest to +y.
  Subproblem bases;
  /// For each set, the indices of the views that equal its base turned by 0, 1, 2 and 3 quarter turns about
  /// the grid's axis. A view that the scan lacks is -1.
  std::vector<std::array<int, 4>> members;
};

/// Whether two views project each voxel to within `tolerance` pixels of the same place, with the same weight.
bool views_coincide(const Subproblem& part, const View& one, const View& other, double tolerance);

/// Returns nothing if the slices are not square, or if z is the driving axis of any view. A view without
/// partners forms a set of its own.
std::optional<QuarterTurns> group_quarter_turns(const Subproblem& part);

}  // namespace strata::internal
