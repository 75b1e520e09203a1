#include "io/sample_coding.hpp"

#include <cstring>

#include "core/half.hpp"

namespace strata::internal {
namespace {

double highest_code(Index bits) { return std::exp2(static_cast<double>(bits)) - 1; }

template <class Sample, class Convert>
void encode_each(std::span<const float> values, std::byte* samples, Convert convert) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto sample = static_cast<Sample>(convert(values[i]));
    std::memcpy(samples + i * sizeof sample, &sample, sizeof sample);
  }
}

}  // namespace

SampleCoding SampleCoding::spanning(Index bits, double lowest, double highest) {
  return {{'u', bits}, lowest, highest > lowest ? (highest - lowest) / highest_code(bits) : 1};
}

SampleCoding SampleCoding::of_halves(double peak) {
  const bool fits = peak == 0 || (peak >= 2 * kLeastNormalHalf && peak <= kLargestHalf);
  return {{'f', 16}, 0, fits ? 1 : std::exp2(std::floor(std::log2(peak)))};
}

double SampleCoding::highest() const {
  return lowest + step * (type.kind == 'u' ? highest_code(type.bits) : kLargestHalf);
}

void SampleCoding::encode(std::span<const float> values, std::byte* samples) const {
  const double per_step = 1 / step;
  const auto code_of = [per_step, first = lowest, last = highest_code(type.bits)](float value) {
    return static_cast<int>(clamped((value - first) * per_step + 0.5, 0., last));
  };
  if (is_exact()) {
    std::memcpy(samples, values.data(), values.size_bytes());
  } else if (type.kind == 'f') {
    encode_each<std::uint16_t>(
        values, samples, [per_step](float value) { return to_half(static_cast<float>(value * per_step)); });
  } else {
    type.bits == 8 ? encode_each<std::uint8_t>(values, samples, code_of)
                   : encode_each<std::uint16_t>(values, samples, code_of);
  }
}

void SampleCoding::decode(const std::byte* samples, std::span<float> values) const {
  if (is_exact()) return static_cast<void>(std::memcpy(values.data(), samples, values.size_bytes()));
  for (Index i = 0; i < count_of(values); ++i) {
    std::uint16_t sample = 0;
    std::memcpy(&sample, samples + i * type.bytes(), type.bytes());
    values[i] = static_cast<float>(
        lowest + step * (type.kind == 'f' ? from_half(sample) : static_cast<float>(sample)));
  }
}

}  // namespace strata::internal
