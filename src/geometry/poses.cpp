#include "geometry/poses.hpp"

#include <algorithm>

namespace strata::internal {

bool has_turns(std::span<const ViewPose> poses) {
  return std::ranges::any_of(poses, [](const ViewPose& pose) { return pose.roll != 0 || pose.angle != 0; });
}

std::vector<ViewPose> turns_of(std::vector<ViewPose> poses) {
  for (ViewPose& pose : poses) pose.column = pose.row = 0;
  return poses;
}

ScanGeometry posed(ScanGeometry geometry, const PosePivots& pivots, std::span<const ViewPose> poses) {
  const double across = pivots.column - middle(geometry.detector.columns);
  const double down = pivots.row - middle(geometry.detector.rows);
  const RotationAxis& axis = pivots.axis;
  for (std::size_t i = 0; i < poses.size(); ++i) {
    const ViewPose& pose = poses[i];
    View& view = geometry.views[i];
    if (pose.roll != 0) {
      const Vec3 pivot = view.center + across * view.u + down * view.v;
      const Vec3 normal = unit(cross(view.u, view.v));
      view.u = rotated(view.u, normal, pose.roll);
      view.v = rotated(view.v, normal, pose.roll);
      view.center = pivot - across * view.u - down * view.v;
    }
    // The image moves one way over the detector when the detector moves the other way.
    view.center = view.center - pose.column * view.u - pose.row * view.v;
    if (pose.angle == 0) continue;
    const auto turned = [&](Vec3 vector) { return rotated(vector, axis.direction, pose.angle); };
    const auto carried = [&](Vec3 point) { return axis.point + turned(point - axis.point); };
    view = {geometry.beam == Beam::cone ? carried(view.source) : turned(view.source), carried(view.center),
            turned(view.u), turned(view.v)};
  }
  return geometry;
}

PosePivots pivots_of(const ScanGeometry& geometry) {
  return {middle(geometry.detector.columns), middle(geometry.detector.rows), rotation_axis(geometry)};
}

}  // namespace strata::internal
