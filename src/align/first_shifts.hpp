// Estimates the views' shifts from the images alone, as a start for projection matching. No one method suits
// every object, so each gives its own estimate, and the caller tries them all.
#pragma once

#include "align/coarse_views.hpp"
#include "geometry/poses.hpp"

namespace strata::internal {

/// The place of the object in each view, in measured pixels from the detector's middle.
using ViewPlaces = std::vector<ViewPose>;

/// Follows the object from each view to the next in `order`, by the correlation of their gradients. The mean
/// place is 0. Errors add up along the way, and the object's own turning looks like a drift.
ViewPlaces places_by_neighbours(const SmallViews& views, const std::vector<Index>& order);

/// `places` less their slowly changing part.
ViewPlaces without_drift(const ViewPlaces& places, const std::vector<Index>& order);

/// The centres of mass, which are exact for a parallel beam if the whole object is in view.
ViewPlaces centres_of_mass(const SmallViews& views);

/// Replaces `member` of the places by what matching the views' profiles along that direction gives. The
/// profile along the axis is the same in every view, even if the object leaves the field at the top or the
/// bottom.
ViewPlaces with_matched_profiles(ViewPlaces places, const SmallViews& views, double ViewPose::*member);

}  // namespace strata::internal
