// Finds a geometry from which projection matching can start. That reaches only about one pixel of its
// coarsest level, so larger errors are searched for: each candidate gets a short fit of a few small views,
// and the one that ends with the lowest cost wins.
#pragma once

#include "align/view_pyramid.hpp"

namespace strata::internal {

struct FirstGuess {
  TrialGeometry geometry;
  std::optional<double> other_roll;  ///< see FoundGeometry
};

// Both functions are collective. Every rank has all of the small views, and makes its share of the trials.

FirstGuess first_guess(const FitContext& context, const ViewPyramid& pyramid, const GeometrySearch& search);

/// The narrowest model that explains the views, with a geometry that is nearly right. The more a model rules
/// out, the better it determines the geometry. `has_room` is collective, and is asked about any model that
/// is wider than kAnyObject.
ObjectModel narrowest_model(const FitContext& context, const SmallViews& coarsest,
                            const TrialGeometry& geometry, const Unknowns& unknowns,
                            const std::function<bool(const ObjectModel&)>& has_room);

}  // namespace strata::internal
