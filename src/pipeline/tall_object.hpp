// Finds out whether a scan's object reaches beyond the grid along z, and how many slices to add.
//
// The outermost rays of a cone leave the grid through its top and bottom. So do a parallel beam's, unless
// each row lies on a slice. If they pass through the object out there, an iterative solver piles that
// attenuation onto the slices that it has. A few views show whether they do: the pixels that look at an end
// of the grid then see something other than air.
#pragma once

#include "pipeline/scan_input.hpp"

namespace strata::internal {

/// What a run does about such an object.
enum class TallObject { ignore, warn, add_slices };

/// Collective. The setup's whole grid, lengthened at each end that the object passes until it holds all rays
/// within its cylinder. There is none if the object stays inside, or if the scan is no level orbit about z.
std::optional<Grid> grid_for_tall_object(Session& session, const ScanInput& input, Diagnostics& diagnostics);

/// Collective, for a grid that must stay as it is. A parallel ray that grazes the last slice gives it all of
/// its attenuation with a part of the weight. The next slice makes up for that, and so on far into the
/// volume.
void warn_of_grazing_rays(Session& session, const ScanInput& input, const ProblemSpec& problem,
                          Diagnostics& diagnostics);

}  // namespace strata::internal
