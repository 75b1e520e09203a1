// Computes single outputs of each projector model in double precision, directly from the view vectors. Tests
// and benchmarks check the kernels against these values. The only code shared with the kernels is
// driving_axis(), ray_through() and OrbitRuns.
#pragma once

#include <functional>

#include "geometry/orbit_runs.hpp"
#include "kernels/common/projectors/projector_model.hpp"

namespace strata::internal {

/// Returns an element of a volume or a scan. Slices and rows are numbered as in the whole problem.
using ReadElement = std::function<double(Index plane, Index row, Index column)>;

class ReferenceProjector {
 public:
  /// `part` must have all views of the whole problem, and must outlive this object.
  ReferenceProjector(const Subproblem& part, ProjectorModel model);

  /// One pixel of the forward projection of `volume`.
  double pixel(const ReadElement& volume, Index view, Index row, Index column) const;
  /// One voxel of the back-projection of `scan`.
  double voxel(const ReadElement& scan, Index z, Index y, Index x) const;

 private:
  const Subproblem& part_;
  ProjectorModel model_;
  /// These two are for the turned model: the canvas with each view's base view, and each view's turn from
  /// that in degrees.
  Subproblem bases_;
  std::vector<double> turns_;
};

}  // namespace strata::internal
