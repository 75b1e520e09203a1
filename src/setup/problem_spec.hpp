// Describes the problem that is planned and solved. It may differ from the user's scan and grid: a coarse
// level bins both, filtered back-projection may turn and widen the detector, and padding widens the grid.
#pragma once

#include "geometry/sampling.hpp"
#include "options/config.hpp"
#include "solvers/linear_system.hpp"

namespace strata::internal {

struct ProblemSpec {
  ScanGeometry geometry;
  Grid grid;
  ProjectorConfig projector;
  Requirements requirements{};
  Sampling sampling{};      ///< from the pixels of the Setup to those of `geometry`
  Index first_row = 0;      ///< the row, counted after `sampling`, at which the detector of `geometry` begins
  Index loading_bytes = 0;  ///< the memory that the corrections need, which a method adds to `requirements`
  /// If the detector of `geometry` is an upright stand-in for a rolled one, this is the rolled one. The
  /// factors of `sampling` and `first_row` then lead to its pixels, from which the others are interpolated.
  std::optional<ScanGeometry> rolled{};
  /// The interpolation onto that stand-in is Lanczos's by this share, and linear by the rest.
  double sharpness = 0;
  bool is_reconstruction = false;  ///< as opposed to a projection alone
  /// In the pixels of the Setup, the part of each view that was measured; or empty if all of it was.
  std::vector<MeasuredArea> measured{};
};

}  // namespace strata::internal
