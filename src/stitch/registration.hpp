// Finds where the volume of one height step lies against that of the step below, by correlating their
// overlap.
//
// What is correlated is the change from slice to slice. It alone tells the height, and it leaves out what
// stays the same along z, such as rings and a difference in the level of grey.
#pragma once

#include "formats/volume_input.hpp"

namespace strata::internal {

struct Registration {
  Vec3 offset;
  double correlation = 0;
  const char* doubt = nullptr;  ///< why the offset is still the stated one, if it is
};

/// An offset is the place of the first voxel of `upper` among those of `lower`. The result is within `search`
/// voxels of `stated` along each axis. It reads a box of the overlap of at most about 100 x 200 x 200 voxels.
Registration register_steps(const VolumeInput& lower, const VolumeInput& upper, Vec3 stated, Index search);

}  // namespace strata::internal
