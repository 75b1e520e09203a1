// Holds a guess at a scan's geometry, and names the numbers in it that a fit may change.
#pragma once

#include <optional>

#include "geometry/orbit.hpp"
#include "geometry/poses.hpp"

namespace strata::internal {

/// An orbit or else vectors, with a pose for each view on top.
struct TrialGeometry {
  explicit TrialGeometry(Orbit circle);
  explicit TrialGeometry(ScanGeometry views);

  std::optional<Orbit> orbit;
  ScanGeometry vectors;  ///< with an orbit, it has only the beam and the detector
  PosePivots pivots;     ///< of the vectors
  std::vector<ViewPose> poses;
  /// How far the whole orbit is raised along z. That only moves the object within the volume.
  double height = 0;

  Detector detector() const { return vectors.detector; }
  Index view_count() const { return count_of(poses); }
  ScanGeometry geometry() const;
  /// The rise of a cone beam's orbit that moves the object's image by one pixel.
  double height_per_pixel() const;

  /// The views' numbers in an order in which each is much like the next.
  std::vector<Index> neighbour_order() const;
};

/// One member of every view's pose, or one constant of the orbit. The other pointer is null.
struct Unknown {
  double ViewPose::*of_view = nullptr;
  double Orbit::*constant = nullptr;
  /// For the centre along the axis of a cone beam. A change of it mostly moves the image, which the volume
  /// can follow, so a fit would need thousands of iterations to find the little that remains. If the orbit
  /// rises with it so that the image stays, only that remainder changes: the perspective.
  bool keeps_image = false;

  static Unknown of_views(double ViewPose::*member) { return {member, nullptr}; }
  static Unknown of_orbit(double Orbit::*member) { return {nullptr, member}; }

  bool is_shift() const { return of_view == &ViewPose::column || of_view == &ViewPose::row; }

  /// Whether it changes the rays through the object. The other unknowns only move the image on the detector.
  bool moves_source() const;

  /// By how many pixels a change of 1 moves the outer parts of an image.
  double reach(const TrialGeometry& geometry) const;

  double value_in(const TrialGeometry& geometry, Index view = 0) const {
    return of_view != nullptr ? geometry.poses[view].*of_view : geometry.orbit.value().*constant;
  }
  /// A pose member changes in all views.
  void add_to(TrialGeometry& geometry, double change) const;
  TrialGeometry changed(TrialGeometry geometry, double change) const {
    add_to(geometry, change);
    return geometry;
  }

  bool operator==(const Unknown&) const = default;
};

/// A slant also narrows the image, and where the perspective is too weak to hold it, a fit would use it to
/// rescale the volume. It is therefore kept within this many degrees.
inline constexpr double kSteepestFittedSlant = 15;

using Unknowns = std::vector<Unknown>;

/// The root mean square, in pixels, of how far the images move between two values of the unknowns.
double distance_between(const TrialGeometry& one, const TrialGeometry& other, const Unknowns& unknowns);

}  // namespace strata::internal
