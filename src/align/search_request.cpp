#include "align/search_request.hpp"

#include "align/coarse_views.hpp"
#include "align/object_position.hpp"
#include "geometry/angles.hpp"

namespace strata::internal {

Unknown axis_position(const Orbit& orbit) {
  const bool is_sideways = std::abs(std::sin(radians(orbit.detector_roll))) > std::sqrt(0.5);
  return Unknown::of_orbit(is_sideways ? &Orbit::center_row : &Orbit::center);
}

bool has_short_arc(const Orbit& orbit) {
  constexpr double kShortArc = 170;
  return arc_covered(orbit.angles) < kShortArc;
}

Unknowns GeometrySearch::constants_for(const TrialGeometry& geometry) const {
  if (!geometry.orbit || !(finds_axis || finds_constants)) return {};
  const Orbit& orbit = *geometry.orbit;
  const Unknown centre = axis_position(orbit);
  Unknowns constants{centre};
  const auto add_if = [&](bool is_shown, double Orbit::*member) {
    if (is_shown) constants.push_back(Unknown::of_orbit(member));
  };
  const bool is_cone = orbit.beam == Beam::cone;
  add_if(finds_constants || !roll_is_stated, &Orbit::detector_roll);
  if (!finds_constants) return constants;
  if (is_cone)
    constants.push_back(
        {nullptr, centre.constant == &Orbit::center ? &Orbit::center_row : &Orbit::center, true});
  add_if(is_cone, &Orbit::detector_slant);
  // A small laminography angle is the same as another centre row in a cone beam, and nearly the same as a
  // leaning object in a short arc.

  const bool shows_lean = !is_cone && !has_short_arc(orbit);
  add_if(orbit.helix_pitch == 0 && (shows_lean || stated.orbit.value().lamino_angle != 0),
         &Orbit::lamino_angle);
  // A pitch is nearly the same as a drift of the shifts.
  add_if(orbit.helix_pitch != 0 && !finds_shifts, &Orbit::helix_pitch);
  return constants;
}

bool GeometrySearch::is_mean_of_poses(const Unknown& constant) const {
  const auto member = pose_member_like(constant);
  return member != nullptr && (member == &ViewPose::roll ? finds_turns : finds_shifts);
}

Unknowns GeometrySearch::unknowns_with(const Unknowns& constants) const {
  Unknowns unknowns;
  for (const auto member : kPoseMembers) {
    if (Unknown::of_views(member).is_shift() ? finds_shifts : finds_turns)
      unknowns.push_back(Unknown::of_views(member));
  }
  for (const Unknown& constant : constants) {
    if (constant.keeps_image || !is_mean_of_poses(constant)) unknowns.push_back(constant);
  }
  return unknowns;
}

Unknowns GeometrySearch::first_unknowns(const TrialGeometry& geometry) const {
  GeometrySearch simple = *this;
  simple.finds_turns = false;
  Unknowns unknowns = simple.unknowns_with(constants_for(geometry));
  std::erase_if(unknowns, [](const Unknown& unknown) {
    return unknown.moves_source() || unknown.constant == &Orbit::detector_slant;
  });
  return unknowns;
}

TrialGeometry GeometrySearch::settled(const TrialGeometry& geometry, Unknowns constants) const {
  std::erase_if(constants, [&](const Unknown& constant) { return !is_mean_of_poses(constant); });
  return finds_shifts ? with_settled_object(geometry, constants, true) : geometry;
}

Unknowns shown_by(Unknowns unknowns, Extent images) {
  std::erase_if(unknowns, [&](const Unknown& unknown) {
    return images.rows < kFewestMovingRows && unknown.of_view != &ViewPose::column &&
           unknown.of_view != &ViewPose::angle && unknown.constant != &Orbit::center &&
           unknown.constant != &Orbit::detector_slant;
  });
  return unknowns;
}

}  // namespace strata::internal
