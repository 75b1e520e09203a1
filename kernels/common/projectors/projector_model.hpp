// Lists the numerical models of forward projection and back-projection that a user can choose. Joseph's
// method follows each ray through the planes of the grid, and sums one bilinearly interpolated sample from
// each plane. The rotate models rotate each slice to the view's angle and sum along the beam.
// docs/geometry.md compares the models.
#pragma once

namespace strata::internal {

enum class ProjectorModel {
  fast,     ///< Joseph's forward projection, and voxel-driven back-projection with linear interpolation
  matched,  ///< Joseph's forward projection, and its exact transpose
  fourier,  ///< a band-limited pair for a parallel beam, by the Fourier slice theorem
  turned,   ///< `fast` on four turned copies of the volume (see geometry/orbit_runs.hpp)
  rotate_nearest,
  rotate_linear,
  rotate_cubic,
};

inline bool rotates(ProjectorModel model) { return model >= ProjectorModel::rotate_nearest; }

/// Whether the model interpolates with weights that are negative in places, and that reach further than
/// Joseph's do.
inline bool rings(ProjectorModel model) {
  return model == ProjectorModel::fourier || model == ProjectorModel::turned;
}

}  // namespace strata::internal
