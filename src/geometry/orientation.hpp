// Finds how a scan lies: where its rotation axis is among the geometry's vectors, how that axis lies on the
// detector, and which hand its images have. Code that expects the axis along z and across the detector's rows
// uses these functions to bring any circular scan into that position.
#pragma once

#include <optional>

#include "geometry/geometry.hpp"

namespace strata::internal {

/// Up to this many degrees, a tilt or a roll is taken to be misalignment.
inline constexpr double kSlightTiltDegrees = 5;

inline Vec3 unit(Vec3 vector) { return vector / length(vector); }

/// A vector's angle in degrees out of the plane z = 0.
inline double elevation(Vec3 vector) { return degrees(std::atan2(vector.z, std::hypot(vector.x, vector.y))); }

struct RotationAxis {
  Vec3 direction = kAxisZ;  ///< of unit length
  Vec3 point;
};

/// The line about which the views turn. It is exactly the z axis if they turn about a line close to that, and
/// also if they do not turn about any one line.
RotationAxis rotation_axis(const ScanGeometry& geometry);

/// The same scan in coordinates that are turned and shifted so that `axis` is the z axis.
ScanGeometry with_axis_along_z(ScanGeometry geometry, const RotationAxis& axis);

/// The step from one column to the next. For a parallel beam, only its part perpendicular to the rays counts.
Vec3 column_step(Beam beam, const View& view);

/// The largest angle in degrees by which a view's rows leave the plane perpendicular to `axis`.
double largest_roll(const ScanGeometry& geometry, Vec3 axis);

/// Whether the rotation axis runs more nearly along the detector's rows than along its columns.
bool lies_sideways(const ScanGeometry& geometry);

/// The geometry of the same images with their rows and columns exchanged.
ScanGeometry transposed(ScanGeometry geometry);

struct UprightDetector {
  ScanGeometry geometry;
  bool is_interpolated = false;  ///< otherwise its pixels are the measured ones, transposed
};

/// A detector in the same planes whose rows run across the rotation axis, and which covers the measured one.
/// There is none if the measured rows already run that way, apart from misalignment.
std::optional<UprightDetector> upright_detector(const ScanGeometry& geometry);

/// For a parallel beam whose rays lie in the slices of `grid`, a detector whose rows do too. It covers about
/// the same area, with pixels of the same size, and its rows fall on the slices. There is none for any other
/// beam, or if the measured rows already lie in the slices.
std::optional<ScanGeometry> levelled_detector(const ScanGeometry& geometry, const Grid& grid);

/// Whether row 0 is at the top of an image that is seen from the source with column 0 on the left.
bool has_first_row_on_top(const ScanGeometry& geometry);

/// The geometry mirrored in the plane z = 0. Its volume has the same slices in the opposite order.
ScanGeometry mirrored_in_z(ScanGeometry geometry);

}  // namespace strata::internal
