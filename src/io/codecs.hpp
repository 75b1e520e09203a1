// Compresses and decompresses the chunks of HDF5 datasets and Zarr arrays. Any thread may call these
// functions.
#pragma once

#include <array>
#include <vector>

#include "core/byte_buffer.hpp"

namespace strata::internal {

enum class Codec {
  shuffle,  ///< groups the samples' bytes by their significance
  zlib,
  gzip,
  zstd,
  blosc,
  lz4_blocks,  ///< as HDF5's filter frames LZ4
  lz4_block,   ///< as Zarr does
  bitshuffle,  ///< groups the samples' bits by their significance
  bitshuffle_lz4,
  bitshuffle_zstd,
  checksum,  ///< appends the CRC-32C
};

struct CodecStep {
  Codec codec;
  Index sample_bytes = 1;
  Index block_samples = 0;  ///< of a plain bitshuffle; 0 stands for its usual blocks
};

/// In the order in which they compress.
using Codecs = std::vector<CodecStep>;

/// The library that `codec` needs and this build lacks, or null.
const char* missing_library_for(Codec codec);

/// Whether decode() can undo `codecs`. That needs their libraries, and at most one step that compresses.
bool can_decode(const Codecs& codecs);

/// A chunk on its way through the codecs. `spare` holds the result of a step, and the two then swap.
struct ChunkBuffers {
  ByteBuffer data;
  ByteBuffer spare;
};

/// Replaces `buffers.data` by the `plain_bytes` that it stands for. Returns false if it is damaged.
bool decode(const Codecs& codecs, Index plain_bytes, ChunkBuffers& buffers);

/// Compresses `buffers.data`, quickly rather than well. It offers shuffle, zlib, gzip, zstd and blosc.
void encode(const Codecs& codecs, ChunkBuffers& buffers);

/// No chunk of `bytes` grows beyond this.
inline Index encoded_bound(Index bytes) { return bytes + bytes / 128 + 256; }

/// The compressions that an output may have.
enum class Compression { none, gzip, zstd, blosc };
inline constexpr std::array kCompressionNames{"none", "gzip", "zstd", "blosc"};

/// For any but `none`.
inline Codec codec_of(Compression compression) {
  return compression == Compression::gzip   ? Codec::gzip
         : compression == Compression::zstd ? Codec::zstd
                                            : Codec::blosc;
}

/// The level of compression, which all three count from 1, the quickest.
inline constexpr int kCompressionLevel = 1;

}  // namespace strata::internal
