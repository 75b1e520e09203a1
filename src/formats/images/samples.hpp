// Converts stored samples of any integer or floating-point type to floats or to 16-bit counts.
#pragma once

#include <cstddef>
#include <span>

#include "formats/frames.hpp"
#include "io/sample_coding.hpp"

namespace strata::internal {

SampleType sample_type(VoxelType type);

/// Whether convert_samples() handles `type`: samples of 1, 2, 4 or 8 bytes, or packed unsigned integers of up
/// to 32 bits other than 24.
bool is_convertible(SampleType type);

/// Reverses the bytes of each sample of `size` bytes.
void swap_bytes(std::span<std::byte> samples, Index size);

/// Converts `count` samples. Samples of whole bytes must be in this machine's byte order, and packed ones
/// must have their most significant bit first.
void convert_samples(SampleType type, const std::byte* from, Index count, Samples to);

}  // namespace strata::internal
