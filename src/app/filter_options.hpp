// From options to volume filters.
#pragma once

#include "app/session.hpp"
#include "filters/volume_filters.hpp"

namespace strata {

/// An InputError for bad ones. `options.voxel_size` is in mm, if it is known.
VolumeFilters filters_of(const Options& options, Extent volume);

/// Collective.
Team team_of(Session& session, const Options& options);

}  // namespace strata
