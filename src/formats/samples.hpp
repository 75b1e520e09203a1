// Stored samples of any type as floats or counts.
#pragma once

#include <cstddef>

#include "formats/frames.hpp"

namespace strata {

/// Whole bytes of 1, 2, 4 or 8, or packed unsigned integers of up to 32 bits.
bool is_convertible(SampleType type);

/// Whole bytes are in this machine's order, and packed bits come most significant first.
void convert_samples(SampleType type, const std::byte* from, Index count, Samples to);

}  // namespace strata
