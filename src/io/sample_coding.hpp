// Turns a volume's values into the samples that a file stores, and back. A value is lowest + step * sample.
#pragma once

#include <span>

#include "core/index.hpp"

namespace strata::internal {

/// The type of a stored voxel. `kind` is 'u' or 'i' for an unsigned or signed integer, or 'f' for a float.
struct VoxelType {
  char kind = 'f';
  Index bits = 32;

  Index bytes() const { return bits / 8; }
  bool operator==(const VoxelType&) const = default;
};

/// The samples are floats, halves, or unsigned integers of 8 or 16 bits.
struct SampleCoding {
  VoxelType type{};
  double lowest = 0;
  double step = 1;

  /// Integers that span the window from `lowest` to `highest`.
  static SampleCoding spanning(Index bits, double lowest, double highest);

  /// Halves for values of sizes up to `peak`. The step is 1, unless they would then overflow or lose digits.
  static SampleCoding of_halves(double peak);

  bool is_exact() const { return type == VoxelType{}; }
  /// Whether the samples are the values themselves, to their precision.
  bool is_plain() const { return type.kind == 'f' && step == 1; }
  /// The value of the highest sample.
  double highest() const;

  /// Integers are clipped to their window.
  void encode(std::span<const float> values, std::byte* samples) const;
  void decode(const std::byte* samples, std::span<float> values) const;
};

}  // namespace strata::internal
