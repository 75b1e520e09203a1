// Copies, packs and unpacks lines. A line is one row of one plane of an array, such as a detector row of a
// view.
//
// A packed line takes 16 bits for each value. It is in block floating point: every four neighbours share the
// exponent of the largest, and each has a signed fraction of 14 bits. A value's error is thus at most 2^-13
// of that largest one, which is a quarter of half precision's. The exponent has a float's whole range, so
// results do not depend on units.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

struct PackedFour {
  static constexpr int kValues = 4;
  static constexpr unsigned kFractionBits = 14;
  static constexpr int kLargestFraction = (1 << (kFractionBits - 1)) - 1;
  /// Exponents are biased by 127, as in a float. With this one, the values are not finite.
  static constexpr unsigned kNotFinite = 255;
  /// With a lower exponent, a step of the fractions would not be a normal float.
  static constexpr unsigned kLeastExponent = 16;
  /// A step of the fractions has an exponent that is lower by this.
  static constexpr unsigned kToStep = kFractionBits - 2;

  std::uint64_t bits;  ///< from the lowest: the four fractions, and then the exponent

  /// Packs `count` values, and zeros in place of the others.
  static STRATA_PORTABLE PackedFour of(const float* values, Index count) {
    float four[kValues];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
    unsigned exponent = kLeastExponent;
    for (int i = 0; i < kValues; ++i) {
      four[i] = i < count ? values[i] : 0;
      std::uint32_t pattern = 0;
      std::memcpy(&pattern, &four[i], sizeof pattern);
      exponent = greater(exponent, pattern >> 23U & 0xFFU);
    }
    const float steps_in_one = with_exponent(2 * 127 + kToStep - exponent);
    constexpr auto kLimit = static_cast<float>(kLargestFraction);
    std::uint64_t bits = exponent;
    for (int i = kValues - 1; i >= 0; --i) {
      const auto fraction = static_cast<int>(clamped(std::rint(four[i] * steps_in_one), -kLimit, kLimit));
      bits = bits << kFractionBits | static_cast<unsigned>(fraction + kLargestFraction);
    }
    return {bits};
  }

  /// If one of the four was not finite, all are NaN.
  STRATA_PORTABLE float value(unsigned number) const {
    const auto exponent = static_cast<unsigned>(bits >> (kValues * kFractionBits));
    const auto raised = static_cast<int>(bits >> (number * kFractionBits) & ((1U << kFractionBits) - 1));
    return exponent == kNotFinite ? NAN
                                  : static_cast<float>(raised - kLargestFraction) *
                                        with_exponent(greater(exponent, kLeastExponent) - kToStep);
  }

 private:
  static STRATA_PORTABLE float with_exponent(unsigned exponent) {
    const std::uint32_t pattern = exponent << 23U;
    float power = 0;
    std::memcpy(&power, &pattern, sizeof power);
    return power;
  }
};

/// The number of floats whose room a packed line of `columns` values takes.
STRATA_PORTABLE constexpr Index packed_width(Index columns) {
  return divide_up(columns, PackedFour::kValues) * static_cast<Index>(sizeof(PackedFour) / sizeof(float));
}

/// Addresses some consecutive rows of some planes, plain or packed. Both pitches are counted in floats.
template <class Float>
struct Lines {
  Float* data;
  Index row_pitch;
  Index plane_pitch;

  STRATA_PORTABLE Float* of(ElementIndex element) const {
    return data + element.plane * plane_pitch + element.row * row_pitch;
  }
};

template <class Float>
Lines<Float> dense_lines(Float* data, Extent extent) {
  return {data, extent.columns, extent.plane_size()};
}

struct CopyLines {
  Lines<float> to;
  Lines<const float> from;
  bool adds;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    float& target = to.of(element)[element.column];
    target = (adds ? target : 0) + from.of(element)[element.column];
  }
};

/// It runs over the groups of four, which over() counts.
struct PackLines {
  Lines<float> to;
  Lines<const float> from;
  Index columns;

  static Extent over(Extent plain) {
    return {plain.planes, plain.rows, divide_up(plain.columns, PackedFour::kValues)};
  }

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Index first = element.column * PackedFour::kValues;
    reinterpret_cast<PackedFour*>(to.of(element))[element.column] =
        PackedFour::of(from.of(element) + first, columns - first);
  }
};

/// It runs over the plain values.
struct UnpackLines : CopyLines {
  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto column = static_cast<unsigned>(element.column);
    const PackedFour four =
        reinterpret_cast<const PackedFour*>(from.of(element))[column / PackedFour::kValues];
    float& target = to.of(element)[column];
    target = (adds ? target : 0) + four.value(column % PackedFour::kValues);
  }
};

}  // namespace strata::internal
