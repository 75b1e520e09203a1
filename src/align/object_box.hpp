// Finds the box that holds an object in empty space, so that finer fits can leave out the rest of the field.
#pragma once

#include "align/tv_volume.hpp"

namespace strata::internal {

/// Its lowest and its highest corner.
using ObjectBox = std::array<Vec3, 2>;

/// Collective. The box around nearly all of the mass of a volume without negative values, with a margin.
/// There is none if it would leave out too little to be worth it.
std::optional<ObjectBox> box_around(const HostVolume& volume, const Communicator& ranks);

/// The voxels of `grid` that lie in `box`, and at least one along each axis.
Grid part_within(const Grid& grid, const ObjectBox& box);

}  // namespace strata::internal
