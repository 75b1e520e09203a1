#include "formats/images/samples.hpp"

#include <algorithm>
#include <cstring>

#include "core/half.hpp"

namespace strata::internal {
namespace {

template <class Stored, class T>
void convert_from(const std::byte* from, Index count, T* to) {
  for (Index i = 0; i < count; ++i) {
    Stored value{};
    std::memcpy(&value, from + bytes_of<Stored>(i), sizeof value);
    to[i] = static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): it is a number
  }
}

template <class Signed, class T>
void convert_integers(SampleType type, const std::byte* from, Index count, T* to) {
  if (type.kind == SampleKind::signed_integer) return convert_from<Signed>(from, count, to);
  convert_from<std::make_unsigned_t<Signed>>(from, count, to);
}

template <class T>
void unpack(Index bits, const std::byte* from, Index count, T* to) {
  std::uint64_t held = 0;
  Index held_bits = 0;
  for (Index i = 0; i < count; ++i) {
    for (; held_bits < bits; held_bits += 8) held = held << 8U | std::to_integer<std::uint64_t>(*from++);
    held_bits -= bits;
    to[i] = static_cast<T>(held >> held_bits & ((std::uint64_t{1} << bits) - 1));
  }
}

template <class T>
void convert_to(SampleType type, const std::byte* from, Index count, T* to) {
  const bool floating = type.kind == SampleKind::floating;
  switch (type.bits) {
    case 8:
      return convert_integers<std::int8_t>(type, from, count, to);
    case 16:
      convert_integers<std::int16_t>(type, from, count, to);
      for (Index i = 0; floating && i < count; ++i)
        to[i] = static_cast<T>(from_half(static_cast<std::uint16_t>(to[i])));
      return;
    case 32:
      return floating ? convert_from<float>(from, count, to)
                      : convert_integers<std::int32_t>(type, from, count, to);
    case 64:
      return floating ? convert_from<double>(from, count, to)
                      : convert_integers<std::int64_t>(type, from, count, to);
    default:
      unpack(type.bits, from, count, to);
  }
}

}  // namespace

SampleType sample_type(VoxelType type) {
  return {type.kind == 'f'   ? SampleKind::floating
          : type.kind == 'i' ? SampleKind::signed_integer
                             : SampleKind::unsigned_integer,
          type.bits};
}

bool is_convertible(SampleType type) {
  const Index bits = type.bits;
  // Samples of 24 bits are refused: libtiff puts them in this machine's byte order, so unpack() would read
  // them backwards.
  return bits == 16 || bits == 32 || bits == 64 || (bits == 8 && type.kind != SampleKind::floating) ||
         (type.kind == SampleKind::unsigned_integer && bits >= 1 && bits < 32 && bits != 24);
}

void swap_bytes(std::span<std::byte> samples, Index size) {
  for (auto sample = samples.begin(); sample != samples.end(); sample += size)
    std::reverse(sample, sample + size);
}

void convert_samples(SampleType type, const std::byte* from, Index count, Samples to) {
  std::visit([&](auto* first) { convert_to(type, from, count, first); }, to);
}

}  // namespace strata::internal
