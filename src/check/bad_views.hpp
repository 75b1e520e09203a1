// Finds the views that are unlike their fellows: blocked by a shutter or a pillar, blank, or lit by another
// beam.
//
// A view's mass is the mean of its line integrals. It is the same at every angle if the object is within the
// field, and otherwise changes gradually. So only a sudden change counts, and only if the whole frames show
// it.
#pragma once

#include "check/findings.hpp"
#include "check/view_sequence.hpp"

namespace strata::internal {

struct BadViewSearch {
  bool measures_light = true;  ///< the samples are counts or transmission, so the line integrals have a scale
  bool corrects_air = false;   ///< each view is scaled by its air, so a change of the beam does no harm
  bool is_planar = true;    ///< the orbit is a plain circle, so the object cannot leave by the top or bottom
  bool views_move = false;  ///< if so, the object may leave the field in part, and a view's mass says little
};

/// `views` are in the order in which they were taken. `scan` gives their numbers in the file, for messages.
void find_bad_views(const ViewSequence& views, const BadViewSearch& search, const Scan& scan,
                    Findings& findings);

}  // namespace strata::internal
