// Fixes the one freedom that shifts leave: the position of the object itself.
//
// Moving the object shifts its image in every view, by a sine wave along the rows and by a constant along the
// axis. In a parallel beam the two cannot be told apart, so the object is put where the shifts are smallest.
// A cone beam's perspective does tell them apart, if only weakly.
#pragma once

#include "align/trial_geometry.hpp"

namespace strata::internal {

/// Takes the part that a movement of the object explains out of the shifts, and moves the mean of each pose
/// member into its constant, if `constants` has that. It also sets the mean of the angles' corrections to 0.
///
/// With `trusts_perspective`, a cone beam keeps a movement that would blur the volume if it were taken out.
TrialGeometry with_settled_object(TrialGeometry geometry, const Unknowns& constants, bool trusts_perspective);

/// The member of the poses whose mean is the same as `constant`, or null.
double ViewPose::*pose_member_like(const Unknown& constant);

}  // namespace strata::internal
