// Averages flats or darks, and leaves out the spots that gamma or cosmic rays make in single frames.
#pragma once

#include "formats/frames.hpp"

namespace strata::internal {

enum class Reference { flat, dark };

/// The mean of each pixel's finite samples, without its outliers; NaN if it has none. A row's result does not
/// depend on the other rows, or on `most_bytes`.
std::vector<float> mean_frame(const FrameStack& frames, Reference kind, Range rows, Index most_bytes);

}  // namespace strata::internal
