// Calls the libraries that compress: libdeflate, Zstandard, LZ4 and Blosc. A build may lack any of them,
// which missing_library_for() in codecs.hpp tells.
#pragma once

#include "io/codecs.hpp"

namespace strata::internal {

/// For zlib, gzip, zstd, blosc and a bare LZ4 block. Returns false unless `from` fills `to` exactly.
bool decompress(Codec codec, std::span<const std::byte> from, std::span<std::byte> to);

/// For zlib, gzip, zstd and blosc. `to` must have the length of encoded_bound(). Returns the bytes used.
Index compress(const CodecStep& step, std::span<const std::byte> from, std::span<std::byte> to);

}  // namespace strata::internal
