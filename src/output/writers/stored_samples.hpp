// Moves values to and from the samples that lie end to end in a file.
#pragma once

#include "core/byte_buffer.hpp"
#include "io/sample_coding.hpp"
#include "output/shared_file.hpp"

namespace strata::internal {

/// Encodes and writes on all cores.
void write_samples(SharedFile& file, Index offset, std::span<const float> values, const SampleCoding& coding);

void read_samples(const File& file, Index offset, std::span<float> values, const SampleCoding& coding);

/// The samples of `values`. They lie in `buffer`, unless they are the values' own bytes.
std::span<const std::byte> samples_of(std::span<const float> values, const SampleCoding& coding,
                                      ByteBuffer& buffer);

}  // namespace strata::internal
