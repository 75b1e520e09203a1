#include "io/compressors.hpp"

#include "core/error.hpp"

#if STRATA_HAS_DEFLATE
#include <libdeflate.h>
#endif
#if STRATA_HAS_ZSTD
#include <zstd.h>
#endif
#if STRATA_HAS_LZ4
#include <lz4.h>
#endif
#if STRATA_HAS_BLOSC
#include <blosc.h>
#endif

namespace strata::internal {

const char* missing_library_for(Codec codec) {
  const auto unless = [](int is_there, const char* library) { return is_there != 0 ? nullptr : library; };
  switch (codec) {
    case Codec::zlib:
    case Codec::gzip:
      return unless(STRATA_HAS_DEFLATE, "libdeflate");
    case Codec::zstd:
    case Codec::bitshuffle_zstd:
      return unless(STRATA_HAS_ZSTD, "libzstd");
    case Codec::lz4_blocks:
    case Codec::lz4_block:
    case Codec::bitshuffle_lz4:
      return unless(STRATA_HAS_LZ4, "liblz4");
    case Codec::blosc:
      return unless(STRATA_HAS_BLOSC, "c-blosc");
    default:
      return nullptr;
  }
}

bool decompress([[maybe_unused]] Codec codec, [[maybe_unused]] std::span<const std::byte> from,
                [[maybe_unused]] std::span<std::byte> to) {
#if STRATA_HAS_DEFLATE
  if (codec == Codec::zlib || codec == Codec::gzip) {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> state(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!state) throw std::bad_alloc();
    return (codec == Codec::zlib ? libdeflate_zlib_decompress : libdeflate_gzip_decompress)(
               state.get(), from.data(), from.size(), to.data(), to.size(), nullptr) == LIBDEFLATE_SUCCESS;
  }
#endif
#if STRATA_HAS_ZSTD
  if (codec == Codec::zstd)
    return ZSTD_decompress(to.data(), to.size(), from.data(), from.size()) == to.size();
#endif
#if STRATA_HAS_LZ4
  if (codec == Codec::lz4_block) {
    return from.size() <= LZ4_MAX_INPUT_SIZE &&
           LZ4_decompress_safe(reinterpret_cast<const char*>(from.data()), reinterpret_cast<char*>(to.data()),
                               static_cast<int>(from.size()), static_cast<int>(to.size())) == count_of(to);
  }
#endif
#if STRATA_HAS_BLOSC
  if (std::size_t plain = 0; codec == Codec::blosc) {
    return blosc_cbuffer_validate(from.data(), from.size(), &plain) == 0 && plain == to.size() &&
           blosc_decompress_ctx(from.data(), to.data(), to.size(), 1) == count_of(to);
  }
#endif
  return false;
}

Index compress([[maybe_unused]] const CodecStep& step, std::span<const std::byte> from,
               [[maybe_unused]] std::span<std::byte> to) {
  Index used = 0;
#if STRATA_HAS_DEFLATE
  if (step.codec == Codec::zlib || step.codec == Codec::gzip) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> state(
        libdeflate_alloc_compressor(kCompressionLevel), libdeflate_free_compressor);
    if (!state) throw std::bad_alloc();
    used =
        static_cast<Index>((step.codec == Codec::zlib ? libdeflate_zlib_compress : libdeflate_gzip_compress)(
            state.get(), from.data(), from.size(), to.data(), to.size()));
  }
#endif
#if STRATA_HAS_ZSTD
  if (step.codec == Codec::zstd) {
    const std::size_t result =
        ZSTD_compress(to.data(), to.size(), from.data(), from.size(), kCompressionLevel);
    used = ZSTD_isError(result) != 0 ? 0 : static_cast<Index>(result);
  }
#endif
#if STRATA_HAS_BLOSC
  if (step.codec == Codec::blosc) {
    used = blosc_compress_ctx(kCompressionLevel, BLOSC_SHUFFLE, step.sample_bytes, from.size(), from.data(),
                              to.data(), to.size(), BLOSC_LZ4_COMPNAME, 0, 1);
  }
#endif
  if (used <= 0) throw RunError("a chunk of {} bytes could not be compressed", from.size());
  return used;
}

}  // namespace strata::internal
