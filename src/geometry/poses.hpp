// Describes how each view of a scan departs from its nominal geometry, and applies that to the views'
// vectors. docs/alignment.md has the conventions.
#pragma once

#include <span>

#include "geometry/orientation.hpp"

namespace strata::internal {

struct ViewPose {
  double column = 0;  ///< how far the image lies towards later columns than the geometry says, in pixels
  double row = 0;     ///< likewise, towards later rows
  double roll = 0;    ///< degrees that are added to the detector's roll
  double angle = 0;   ///< degrees that are added to the view's angle

  bool operator==(const ViewPose&) const = default;
};

/// The members of a ViewPose, in the order of the columns of a file of shifts.
inline constexpr std::array kPoseMembers{&ViewPose::column, &ViewPose::row, &ViewPose::roll,
                                         &ViewPose::angle};
inline constexpr std::array kPoseNames{"column", "row", "roll", "angle"};

/// Whether any view has a roll or an angle.
bool has_turns(std::span<const ViewPose> poses);

/// The poses without their shifts.
std::vector<ViewPose> turns_of(std::vector<ViewPose> poses);

/// What the turns of a pose are about.
struct PosePivots {
  double column = 0;  ///< with `row`, the pixel about which a detector rolls
  double row = 0;
  RotationAxis axis{};
};

/// The geometry of the views as they were taken. `poses` has one entry for each view.
ScanGeometry posed(ScanGeometry geometry, const PosePivots& pivots, std::span<const ViewPose> poses);

/// The pivots of a geometry that is not an orbit: the detector's middle, and the axis that its views show.
PosePivots pivots_of(const ScanGeometry& geometry);

}  // namespace strata::internal
