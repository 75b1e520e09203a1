// Implements the parts of hdf5.hpp that concern chunks. HDF5 would decompress them on one core, so they are
// taken from it as they are stored, and the calling thread decompresses them. It also detects holes, which
// are chunks that were never written.
#include <hdf5.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "io/hdf5.hpp"

namespace strata::internal::hdf5 {
namespace {

// The numbers under which The HDF Group has registered these filters.
constexpr H5Z_filter_t kBloscFilter = 32001;
constexpr H5Z_filter_t kLz4Filter = 32004;
constexpr H5Z_filter_t kBitshuffleFilter = 32008;
constexpr H5Z_filter_t kZstdFilter = 32015;

using FilterValues = std::array<unsigned, 8>;

std::optional<CodecStep> codec_of(H5Z_filter_t filter, const FilterValues& values) {
  switch (filter) {
    case H5Z_FILTER_SHUFFLE:
      return CodecStep{Codec::shuffle, values[0]};
    case H5Z_FILTER_DEFLATE:
      return CodecStep{Codec::zlib};
    case kBloscFilter:
      return CodecStep{Codec::blosc};
    case kLz4Filter:
      return CodecStep{Codec::lz4_blocks};
    case kZstdFilter:
      return CodecStep{Codec::zstd};
    case kBitshuffleFilter: {
      // After its version, it lists the size of a sample, the samples in a block, and the compressor.
      const unsigned compressor = values[4];
      if (compressor == 1 || compressor > 3) return std::nullopt;
      return CodecStep{compressor == 0   ? Codec::bitshuffle
                       : compressor == 2 ? Codec::bitshuffle_lz4
                                         : Codec::bitshuffle_zstd,
                       values[2], values[3]};
    }
    default:
      return std::nullopt;
  }
}

/// Whether the samples are integers that use all their bits, or floats of IEEE 754.
bool is_standard(const Handle& type) {
  constexpr std::size_t kHalfExponentBias = 15;
  const std::size_t size = H5Tget_size(type.id());
  const auto is = [&](hid_t other) { return H5Tequal(type.id(), other) > 0; };
  if (H5Tget_precision(type.id()) != 8 * size) return false;
  if (H5Tget_class(type.id()) == H5T_INTEGER) return size == 1 || size == 2 || size == 4 || size == 8;
  return is(H5T_IEEE_F32LE) || is(H5T_IEEE_F32BE) || is(H5T_IEEE_F64LE) || is(H5T_IEEE_F64BE) ||
         (size == 2 && H5Tget_class(type.id()) == H5T_FLOAT && H5Tget_ebias(type.id()) == kHalfExponentBias);
}

}  // namespace

std::optional<Codecs> codecs_of(const Handle& properties) {
  Codecs codecs;
  for (int number = 0; number < H5Pget_nfilters(properties.id()); ++number) {
    FilterValues values{};
    std::size_t count = values.size();
    const H5Z_filter_t filter =
        H5Pget_filter2(properties.id(), number, nullptr, &count, values.data(), 0, nullptr, nullptr);
    const auto step = codec_of(filter, values);
    if (!step) return std::nullopt;
    codecs.push_back(*step);
  }
  return !codecs.empty() && can_decode(codecs) ? std::optional(codecs) : std::nullopt;
}

bool add_filters(const Handle& properties, const Codecs& codecs, Index chunk_bytes) {
  constexpr unsigned kLevel = kCompressionLevel;
  return std::ranges::all_of(codecs, [&](const CodecStep& step) {
    if (step.codec == Codec::shuffle) return H5Pset_shuffle(properties.id()) >= 0;
    // Blosc's values are two versions, the sizes of a sample and a chunk, the level, bytewise shuffling and
    // LZ4.
    const std::vector<unsigned> values = step.codec == Codec::blosc
                                             ? std::vector<unsigned>{2,
                                                                     2,
                                                                     static_cast<unsigned>(step.sample_bytes),
                                                                     static_cast<unsigned>(chunk_bytes),
                                                                     kLevel,
                                                                     1,
                                                                     1}
                                             : std::vector{kLevel};
    const H5Z_filter_t filter = step.codec == Codec::blosc  ? kBloscFilter
                                : step.codec == Codec::zstd ? kZstdFilter
                                                            : H5Z_FILTER_DEFLATE;
    // HDF5 accepts an optional filter without its plugin.
    return H5Pset_filter(properties.id(), filter, H5Z_FLAG_OPTIONAL, values.size(), values.data()) >= 0;
  });
}

bool Dataset::has_filters() const {
  return H5Pget_nfilters(Handle(H5Dget_create_plist(handle_.id())).id()) > 0;
}

std::optional<ChunkFormat> Dataset::chunk_format() const {
  constexpr double kLargestChunkBytes = 1 << 30;
  const Handle properties(H5Dget_create_plist(handle_.id()));
  const Handle stored_type(H5Dget_type(handle_.id()));
  const std::vector<Index> sides = stored_chunk();
  auto codecs = codecs_of(properties);
  unsigned options = 0;  // with any, the chunks at the edges are not compressed
  if (obstacle_ || sides.empty() || !codecs || !is_standard(stored_type) ||
      H5Pget_chunk_opts(properties.id(), &options) < 0 || options != 0)
    return std::nullopt;
  auto bytes = static_cast<double>(H5Tget_size(stored_type.id()));
  for (const Index side : sides) bytes *= static_cast<double>(side);
  if (!(bytes > 0 && bytes <= kLargestChunkBytes)) return std::nullopt;
  return ChunkFormat{as_extent(sides), std::move(*codecs), H5Tget_order(stored_type.id()) == H5T_ORDER_BE,
                     step_ ? sides.front() : 1};
}

Index Dataset::chunk_bytes(const Coordinates& corner) const {
  hsize_t bytes = 0;
  const std::vector<hsize_t> place(corner.begin(), corner.end());
  return H5Dget_chunk_storage_size(handle_.id(), place.data(), &bytes) < 0 ? 0 : static_cast<Index>(bytes);
}

std::span<std::byte> Dataset::read_chunk(const ChunkFormat& format, Extent corner,
                                         ChunkBuffers& buffers) const {
  const Index step = step_.value_or(0);
  const Coordinates first = coordinates(step / format.steps * format.steps, corner);
  Index step_bytes = 0;
  std::uint32_t skipped = 0;  // a bit for each filter that this chunk did not pass through
  {
    const Turn turn;
    const Handle stored_type(H5Dget_type(handle_.id()));
    step_bytes = format.shape.size() * static_cast<Index>(H5Tget_size(stored_type.id()));
    const Index stored_bytes = chunk_bytes(first);
    if (stored_bytes == 0) {
      // HDF5 knows the value that stands in for what was never written.
      const Extent whole = extent();
      read_box(stored_type.id(), corner,
               {lesser(format.shape.planes, whole.planes - corner.planes),
                lesser(format.shape.rows, whole.rows - corner.rows),
                lesser(format.shape.columns, whole.columns - corner.columns)},
               format.shape, buffers.data.resize(step_bytes).data());
      return buffers.data.bytes();
    }
    const std::vector<hsize_t> place(first.begin(), first.end());
    check(H5Dread_chunk(handle_.id(), H5P_DEFAULT, place.data(), &skipped,
                        buffers.data.resize(stored_bytes).data()));
  }
  Codecs applied;
  for (std::size_t number = 0; number < format.codecs.size(); ++number) {
    if ((skipped >> number & 1U) == 0) applied.push_back(format.codecs[number]);
  }
  if (!decode(applied, format.steps * step_bytes, buffers))
    throw InputError(
        "cannot read {}: the compressed data of frame {} is damaged. Restore the file from a copy", label_,
        corner.planes);
  return buffers.data.bytes().subspan(step % format.steps * step_bytes, step_bytes);
}

bool Dataset::may_have_holes() const {
  const Handle properties(H5Dget_create_plist(handle_.id()));
  const H5D_layout_t layout = H5Pget_layout(properties.id());
  if (layout == H5D_CONTIGUOUS) return H5Dget_storage_size(handle_.id()) == 0;
  return layout == H5D_CHUNKED;
}

bool Dataset::is_written(Index plane, Range rows) const {
  const Turn turn;
  const std::vector<Index> sides = stored_chunk();
  if (sides.empty()) return !may_have_holes();
  // Detectors write whole frames, so it is enough to check one chunk of the frame.
  const Extent piece = chunk();
  const auto steps = greater<Index>(sides.front(), 1);
  return chunk_bytes(coordinates(
             step_.value_or(0) / steps * steps,
             {plane / piece.planes * piece.planes, (rows.end - 1) / piece.rows * piece.rows, 0})) > 0;
}

}  // namespace strata::internal::hdf5
