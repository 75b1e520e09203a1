// A dataset of an HDF5 file as a stack of images.
#pragma once

#include "formats/frames.hpp"
#include "io/hdf5.hpp"

namespace strata {

/// In the order that it is stored; a 2D dataset is one frame. Frames that were never written are refused as
/// they are read, or else are zeros.
Frames hdf5_frames(hdf5::Dataset dataset, bool refuses_holes = true);

}  // namespace strata
