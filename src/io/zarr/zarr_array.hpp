// Reads and writes the chunks of a 3D Zarr array. Each chunk is a file, unless the array is sharded. A shard
// is a file of many chunks, with an index of their offsets and lengths.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "io/codecs.hpp"
#include "io/sample_coding.hpp"

namespace strata::internal {

/// Failures to read or write are RunErrors. A chunk is named by its `corner`, which is its first voxel.
struct ZarrArray {
  std::filesystem::path folder;
  Extent extent;
  Extent chunk;
  VoxelType type;
  Codecs codecs;
  std::optional<Extent> shard{};  ///< in voxels, a multiple of the chunk
  bool has_index_first = false;
  bool has_index_checksum = false;
  bool is_big_endian = false;
  /// A file's name is the prefix, and then its numbers along z, y and x with the separator between them.
  std::string prefix{};
  char separator = '/';
  std::optional<double> fill{};  ///< the value of a chunk that is absent; without one, that is a failure

  Index chunk_bytes() const { return chunk.size() * type.bytes(); }
  /// How many pieces of the shape `piece` cover the array along each axis.
  Extent count_of_pieces(Extent piece) const {
    return {divide_up(extent.planes, piece.planes), divide_up(extent.rows, piece.rows),
            divide_up(extent.columns, piece.columns)};
  }
  Extent file_counts() const { return count_of_pieces(shard.value_or(chunk)); }
  std::filesystem::path file_of(Extent corner) const;

  /// The samples of a chunk, in `buffers`. Only those of its `planes` need be there.
  std::span<std::byte> load(Extent corner, Range planes, ChunkBuffers& buffers) const;

  /// Writes, on all cores, the layer of chunks that begins at the slice `first`. `make(corner, samples)`
  /// fills one. A shard must be one layer deep.
  void write_layer(Index first,
                   const std::function<void(Extent corner, std::span<std::byte> samples)>& make) const;
};

}  // namespace strata::internal
