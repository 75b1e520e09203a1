// Reads frames that are stored in chunks, as those of an HDF5 dataset or a Zarr array may be. The chunks are
// loaded and decompressed on all cores.
#pragma once

#include "formats/frames.hpp"
#include "io/codecs.hpp"

namespace strata::internal {

/// Returns the samples of the chunk that begins at `corner`, in `buffers`. Only those of its `planes`, which
/// count from the chunk's first, need be there. Several threads call it at once.
using LoadChunk = std::function<std::span<std::byte>(Extent corner, Range planes, ChunkBuffers& buffers)>;

/// `stored_chunk` is the shape of every chunk, even at the far faces.
Frames chunked_frames(FrameMetadata facts, Extent stored_chunk, bool is_big_endian, LoadChunk load);

}  // namespace strata::internal
