// Relates two detectors that see the same source, so that an image on one can be resampled onto the other.
#pragma once

#include "geometry/view_maps.hpp"

namespace strata::internal {

/// Takes a pixel of one detector to the place where its ray meets another. This is a homography, and `depth`
/// is constant if the beam is parallel or the detectors lie in one plane.
template <class Real>
struct DetectorMap {
  PixelForm<Real> column;  ///< the other detector's column times `depth`
  PixelForm<Real> row;     ///< the other detector's row times `depth`
  PixelForm<Real> depth;

  /// The result's weight is 1.
  STRATA_PORTABLE Hit<Real> operator()(Real own_row, Real own_column) const {
    const Real nearness = reciprocal(depth(own_row, own_column));
    return {column(own_row, own_column) * nearness, row(own_row, own_column) * nearness, 1};
  }
};

/// The map from the pixels of `from` to those of `to`, in the view with this number.
template <class Real>
DetectorMap<Real> detector_map(const ScanGeometry& from, const ScanGeometry& to, Index number) {
  const View& own = from.views[number];
  // The one voxel of this grid has the coordinates 0 and lies at the first pixel.
  const Grid point{1, 1, 1, 1, ray_through(from.beam, own, from.detector, 0, 0).point};
  const PixelMap<double> map = pixel_map<double>(to.beam, to.views[number], to.detector, point);
  const auto on_detector = [&](const VoxelForm<double>& form) {
    const Vec3 gradient{form.along_x, form.along_y, form.along_z};
    return PixelForm<Real>{static_cast<Real>(dot(gradient, own.u)), static_cast<Real>(dot(gradient, own.v)),
                           static_cast<Real>(form.constant)};
  };
  return {on_detector(map.column), on_detector(map.row), on_detector(map.depth)};
}

}  // namespace strata::internal
