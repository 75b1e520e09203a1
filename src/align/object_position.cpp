#include "align/object_position.hpp"

#include <algorithm>

#include "align/symmetric_matrix.hpp"
#include "core/statistics.hpp"
#include "geometry/view_maps.hpp"

namespace strata::internal {
namespace {

/// Shifts of all views, as column, row, column, row, ...
using ShiftList = std::vector<double>;

/// The shifts that a movement of the object along x, y and z gives, for each unit of length.
std::vector<ShiftList> movement_shifts(const TrialGeometry& trial) {
  const ScanGeometry geometry = trial.geometry();
  const bool climbs = geometry.beam == Beam::cone && trial.orbit && trial.orbit->helix_pitch != 0;
  std::vector<ShiftList> shifts(3);
  for (const View& view : geometry.views) {
    const Grid point{1, 1, 1, 1, climbs ? (view.source.z - trial.height) * kAxisZ : trial.pivots.axis.point};
    const PixelMap<double> map = pixel_map<double>(geometry.beam, view, geometry.detector, point);
    constexpr std::array kAlong{&VoxelForm<double>::along_x, &VoxelForm<double>::along_y,
                                &VoxelForm<double>::along_z};
    for (std::size_t axis = 0; axis < kAlong.size(); ++axis) {
      // This is the quotient rule, at a depth of 1.
      for (const VoxelForm<double>& form : {map.column, map.row})
        shifts[axis].push_back(form.*kAlong.at(axis) - form.constant * (map.depth.*kAlong.at(axis)));
    }
  }
  return shifts;
}

/// By how much more than the middle of the object its near side is magnified. It is 0 for a parallel beam.
double perspective_of(const ScanGeometry& geometry) {
  if (geometry.beam == Beam::parallel) return 0;
  const View& view = geometry.views.front();
  return static_cast<double>(geometry.detector.columns) * length(view.u) / 2 /
         length(view.center - view.source);
}

double mean_of(const std::vector<ViewPose>& poses, double ViewPose::*member) {
  double sum = 0;
  for (const ViewPose& pose : poses) sum += pose.*member;
  return sum / static_cast<double>(poses.size());
}

}  // namespace

double ViewPose::*pose_member_like(const Unknown& constant) {
  return constant.constant == &Orbit::center          ? &ViewPose::column
         : constant.constant == &Orbit::center_row    ? &ViewPose::row
         : constant.constant == &Orbit::detector_roll ? &ViewPose::roll
                                                      : nullptr;
}

TrialGeometry with_settled_object(TrialGeometry geometry, const Unknowns& constants,
                                  bool trusts_perspective) {
  constexpr double kHarmlessBlur = 0.1;  // pixels, at the edge of the field
  const Index count = 2 * geometry.view_count();
  const auto member_at = [](Index i) { return i % 2 == 0 ? &ViewPose::column : &ViewPose::row; };
  const auto has_constant_for = [&](double ViewPose::*member) {
    return std::ranges::any_of(constants,
                               [&](const Unknown& constant) { return pose_member_like(constant) == member; });
  };
  // The centres come first, so that they take what a movement could explain just as well.
  std::vector<ShiftList> patterns;
  for (const auto member : {&ViewPose::column, &ViewPose::row}) {
    if (has_constant_for(member))
      patterns.push_back(tabulate(count, [&](Index i) { return member_at(i) == member; }));
  }
  const Index first_movement = count_of(patterns);
  std::ranges::copy(movement_shifts(geometry), std::back_inserter(patterns));
  const std::vector<double> amounts =
      least_squares(patterns, tabulate(count, [&](Index i) { return geometry.poses[i / 2].*member_at(i); }));

  const double perspective = trusts_perspective ? perspective_of(geometry.geometry()) : 0;
  for (Index axis = first_movement; axis < count_of(patterns); ++axis) {
    const ShiftList shifts = tabulate(count, [&](Index i) { return amounts[axis] * patterns[axis][i]; });
    const auto [lowest, highest] = std::ranges::minmax(shifts);
    if (greater(-lowest, highest) * perspective > kHarmlessBlur) continue;
    for (Index i = 0; i < count; ++i) geometry.poses[i / 2].*member_at(i) -= shifts[i];
  }
  for (const Unknown& constant : constants) {
    const auto member = pose_member_like(constant);
    if (member == nullptr) continue;
    const double mean = mean_of(geometry.poses, member);
    Unknown::of_views(member).add_to(geometry, -mean);
    geometry.orbit.value().*constant.constant += mean;
  }
  const double mean_angle = mean_of(geometry.poses, &ViewPose::angle);
  return Unknown::of_views(&ViewPose::angle).changed(std::move(geometry), -mean_angle);
}

}  // namespace strata::internal
