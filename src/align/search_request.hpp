// Says what a search for the geometry is to find, and turns that into the unknowns of its fits.
#pragma once

#include <functional>

#include "align/trial_geometry.hpp"

namespace strata::internal {

struct GeometrySearch {
  TrialGeometry stated;   ///< what the user and the file say. A constant that is not applied keeps this value
  TrialGeometry nominal;  ///< what would be used without this search, which may have a centre that was found
  bool finds_shifts = false;
  bool finds_turns = false;
  bool finds_axis = false;       ///< its position and its direction on the detector
  bool finds_constants = false;  ///< those of the axis, and all others that the kind of scan can show
  bool roll_is_stated = false;   ///< if so, only `finds_constants` changes it
  Index memory_bytes = 0;        ///< of each rank's back end
  /// Called after each level, with its factor and its residual.
  std::function<void(Index factor, double residual)> report{};

  /// The constants that are to be found, and that a scan of this kind can show. The first, if there are any,
  /// is the position of the axis.
  Unknowns constants_for(const TrialGeometry& geometry) const;

  /// What a fit changes to find the poses and `constants`. A constant that is the mean of a pose member is
  /// left to the poses.
  Unknowns unknowns_with(const Unknowns& constants) const;

  /// What a first fit changes: the shifts and the axis. The others would stray while those are far off.
  Unknowns first_unknowns(const TrialGeometry& geometry) const;

  /// Whether the search changes the member of the poses whose mean is the same as the constant.
  bool is_mean_of_poses(const Unknown& constant) const;

  /// `geometry` with the object's position fixed, and with the means of the poses in `constants`.
  TrialGeometry settled(const TrialGeometry& geometry, Unknowns constants) const;
};

/// Leaves out what images of this size have too few rows to show.
Unknowns shown_by(Unknowns unknowns, Extent images);

/// Whether the views cover clearly less than half a turn.
bool has_short_arc(const Orbit& orbit);

/// The constant that moves the axis across the detector.
Unknown axis_position(const Orbit& orbit);

}  // namespace strata::internal
