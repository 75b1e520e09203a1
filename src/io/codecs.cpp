#include "io/codecs.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <utility>

#include "io/compressors.hpp"

namespace strata::internal {
namespace {

using Stored = std::span<const std::byte>;
using Plain = std::span<std::byte>;

bool compresses(const CodecStep& step) {
  return step.codec != Codec::shuffle && step.codec != Codec::bitshuffle && step.codec != Codec::checksum;
}

/// Byte j of sample i is stored at j * samples + i. Bytes beyond the last whole sample stay in place.
template <Index Size, bool Undoes>
void shuffle_samples(Stored from, Plain to, Index any_size) {
  const Index size = Size > 0 ? Size : any_size;
  const Index samples = count_of(from) / size;
  for (Index i = 0; i < samples; ++i) {
    for (Index j = 0; j < size; ++j)
      Undoes ? to[i * size + j] = from[j * samples + i] : to[j * samples + i] = from[i * size + j];
  }
  std::ranges::copy(from.subspan(samples * size), to.begin() + samples * size);
}

/// The loop vectorises only for a size that is known to the compiler.
template <bool Undoes>
void shuffle(Stored from, Plain to, Index size) {
  (size == 2   ? shuffle_samples<2, Undoes>
   : size == 4 ? shuffle_samples<4, Undoes>
               : shuffle_samples<0, Undoes>)(from, to, size);
}

/// Mirrors a matrix of 8 x 8 bits, whose rows are the bytes of `bits`, by swapping ever larger corners.
std::uint64_t transposed(std::uint64_t bits) {
  for (const auto& [distance, corner] :
       {std::pair(7U, 0x00AA00AA00AA00AAULL), std::pair(14U, 0x0000CCCC0000CCCCULL),
        std::pair(28U, 0x00000000F0F0F0F0ULL)}) {
    const std::uint64_t differences = (bits ^ bits >> distance) & corner;
    bits ^= differences ^ differences << distance;
  }
  return bits;
}

/// `from` has one row for each bit of a sample, from the lowest bit of its first byte on. A row holds that
/// bit of every sample.
void unshuffle_bits(Stored from, Plain to, Index size) {
  const Index row_bytes = count_of(to) / size / 8;
  for (Index byte = 0; byte < size; ++byte) {
    for (Index group = 0; group < row_bytes; ++group) {
      std::uint64_t bits = 0;
      for (unsigned bit = 0; bit < 8; ++bit)
        bits |= std::to_integer<std::uint64_t>(from[(8 * byte + bit) * row_bytes + group]) << 8 * bit;
      bits = transposed(bits);
      for (unsigned sample = 0; sample < 8; ++sample)
        to[(8 * group + sample) * size + byte] = static_cast<std::byte>(bits >> 8 * sample);
    }
  }
}

/// Takes fields from the front of a chunk. Those beyond its end are empty, or 0.
class Fields {
 public:
  explicit Fields(Stored bytes) : rest_(bytes) {}

  Stored take(Index bytes) {
    if (bytes > count_of(rest_)) return rest_ = {};
    return std::exchange(rest_, rest_.subspan(bytes)).first(bytes);
  }

  Index big_endian(Index bytes) {
    std::uint64_t number = 0;
    for (const std::byte byte : take(bytes)) number = number << 8U | std::to_integer<std::uint64_t>(byte);
    return static_cast<Index>(number);
  }

 private:
  Stored rest_;
};

bool copy_whole(Stored from, Plain to) {
  if (from.size() != to.size()) return false;
  std::ranges::copy(from, to.begin());
  return true;
}

/// The chunk's length and that of a block come first. Each block has its own compressed length, and is stored
/// as it is if compressing would not shorten it.
bool decode_lz4_blocks(Stored from, Plain to) {
  Fields fields(from);
  bool is_sound = fields.big_endian(8) == count_of(to);
  const Index block_bytes = fields.big_endian(4);
  if (block_bytes == 0) return false;
  for (Index first = 0; is_sound && first < count_of(to); first += block_bytes) {
    const Plain block = to.subspan(first, lesser(block_bytes, count_of(to) - first));
    const Stored stored = fields.take(fields.big_endian(4));
    is_sound = copy_whole(stored, block) || decompress(Codec::lz4_block, stored, block);
  }
  return is_sound;
}

/// Blocks are shuffled one by one, and hold a multiple of 8 samples. Any further samples follow as they are.
/// Compressed blocks are framed as those of decode_lz4_blocks().
bool decode_bitshuffle(const CodecStep& step, Stored from, Plain to) {
  constexpr Index kUsualBlockBytes = 8192;
  constexpr Index kLeastUsualSamples = 128;
  const Index size = step.sample_bytes;
  const Index unit = 8 * size;
  Fields fields(from);
  Index block_bytes = step.block_samples > 0
                          ? step.block_samples * size
                          : greater(kUsualBlockBytes / unit * unit, kLeastUsualSamples * size);
  if (compresses(step)) {
    if (fields.big_endian(8) != count_of(to)) return false;
    block_bytes = fields.big_endian(4);
  }
  if (block_bytes == 0 || block_bytes % unit != 0) return false;
  const Index shuffled = count_of(to) / unit * unit;
  ByteBuffer buffer;
  for (Index first = 0; first < shuffled; first += block_bytes) {
    const Plain bits = buffer.resize(lesser(block_bytes, shuffled - first));
    if (!(compresses(step) ? decompress(step.codec == Codec::bitshuffle_lz4 ? Codec::lz4_block : Codec::zstd,
                                        fields.take(fields.big_endian(4)), bits)
                           : copy_whole(fields.take(count_of(bits)), bits)))
      return false;
    unshuffle_bits(bits, to.subspan(first, bits.size()), size);
  }
  return copy_whole(fields.take(count_of(to) - shuffled), to.subspan(shuffled));
}

/// Castagnoli's CRC, which zlib lacks.
std::uint32_t crc32c_of(Stored bytes) {
  static constexpr auto kRemainders = [] {
    constexpr std::uint32_t kReflectedPolynomial = 0x82F63B78;
    std::array<std::uint32_t, 256> remainders{};
    for (std::uint32_t byte = 0; byte < remainders.size(); ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1U ^ (rest & 1U) * kReflectedPolynomial;
      remainders.at(byte) = rest;
    }
    return remainders;
  }();
  std::uint32_t crc = ~0U;
  for (const std::byte byte : bytes)
    crc = crc >> 8U ^ kRemainders.at((crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU);
  return ~crc;
}

bool check_and_drop_checksum(ByteBuffer& chunk) {
  const Stored bytes = chunk.bytes();
  std::uint32_t stored = 0;
  if (bytes.size() < sizeof stored) return false;
  std::memcpy(&stored, bytes.last(sizeof stored).data(), sizeof stored);
  return crc32c_of(chunk.resize(count_of(bytes) - Index{sizeof stored})) == stored;
}

bool decode_step(const CodecStep& step, Stored from, Plain to) {
  constexpr Index kLengthBytes = 4;
  switch (step.codec) {
    case Codec::shuffle:
      if (from.size() == to.size()) shuffle<true>(from, to, step.sample_bytes);
      return from.size() == to.size();
    case Codec::lz4_blocks:
      return decode_lz4_blocks(from, to);
    case Codec::lz4_block:
      return count_of(from) > kLengthBytes && decompress(step.codec, from.subspan(kLengthBytes), to);
    case Codec::bitshuffle:
    case Codec::bitshuffle_lz4:
    case Codec::bitshuffle_zstd:
      return decode_bitshuffle(step, from, to);
    default:
      return decompress(step.codec, from, to);
  }
}

}  // namespace

bool can_decode(const Codecs& codecs) {
  constexpr Index kLargestSample = 1 << 16;
  const auto compressor = std::ranges::find_if(codecs, compresses);
  const auto is_checksum = [](const CodecStep& step) { return step.codec == Codec::checksum; };
  return std::all_of(compressor == codecs.end() ? compressor : compressor + 1, codecs.end(), is_checksum) &&
         std::ranges::is_partitioned(codecs, std::not_fn(is_checksum)) &&
         std::ranges::all_of(codecs, [](const CodecStep& step) {
           return missing_library_for(step.codec) == nullptr && step.sample_bytes > 0 &&
                  step.sample_bytes <= kLargestSample;
         });
}

bool decode(const Codecs& codecs, Index plain_bytes, ChunkBuffers& buffers) {
  for (Index number = count_of(codecs) - 1; number >= 0; --number) {
    const CodecStep& step = codecs[number];
    if (step.codec == Codec::checksum) {
      if (!check_and_drop_checksum(buffers.data)) return false;
      continue;
    }
    if (!decode_step(step, buffers.data.bytes(), buffers.spare.resize(plain_bytes))) return false;
    std::swap(buffers.data, buffers.spare);
  }
  return count_of(buffers.data.bytes()) == plain_bytes;
}

void encode(const Codecs& codecs, ChunkBuffers& buffers) {
  for (const CodecStep& step : codecs) {
    const Stored from = buffers.data.bytes();
    if (step.codec == Codec::shuffle) {
      shuffle<false>(from, buffers.spare.resize(count_of(from)), step.sample_bytes);
    } else {
      buffers.spare.resize(compress(step, from, buffers.spare.resize(encoded_bound(count_of(from)))));
    }
    std::swap(buffers.data, buffers.spare);
  }
}

}  // namespace strata::internal
