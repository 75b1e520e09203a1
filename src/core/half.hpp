// Converts between floats and half-precision floats (binary16 of IEEE 754), which have a sign, 5 bits of
// exponent and 10 of fraction. The exponent's bias is 15, where a float's is 127.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace strata::internal {

inline constexpr float kLargestHalf = 65504;
/// Below this, a half has fewer than its 11 significant bits.
inline constexpr float kLeastNormalHalf = 0x1p-14F;

/// Infinity becomes NaN.
inline float from_half(std::uint16_t bits) {
  const std::uint32_t size = bits & 0x7FFFU;
  const float value = size >= 0x7C00U ? NAN
                      : size < 0x400U ? static_cast<float>(size) * 0x1p-24F
                                      : std::bit_cast<float>((size << 13U) + (112U << 23U));
  return (bits >> 15U) != 0 ? -value : value;
}

/// Rounds to the nearest, and a tie to the even one. The value's size must be at most kLargestHalf.
inline std::uint16_t to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7FFFFFFFU;
  // The floats from 0.5 up are 2^-24 apart, as the subnormal halves are, so this addition rounds to those.
  const std::uint32_t small =
      std::bit_cast<std::uint32_t>(std::abs(value) + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  const std::uint32_t normal = (size - (112U << 23U) + 0xFFFU + (size >> 13U & 1U)) >> 13U;
  return static_cast<std::uint16_t>((bits >> 16U & 0x8000U) |
                                    (size < std::bit_cast<std::uint32_t>(kLeastNormalHalf) ? small : normal));
}

}  // namespace strata::internal
