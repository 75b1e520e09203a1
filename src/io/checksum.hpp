// Checksums that do not depend on who reads which rows, or in what order.
#pragma once

#include <cstdint>
#include <span>

#include "core/index.hpp"

namespace strata {

using Checksum = std::uint64_t;

Checksum crc32_of(std::span<const std::byte> bytes, std::uint32_t seed = 0);

/// The sum of each row's CRC-32, seeded with the row's number. Sums of parts add up to that of the whole.
Checksum checksum_of_rows(std::span<const float> values, Index columns, Index first_row);

}  // namespace strata
