// Keeps the samples of compressed frames once they have been decompressed, in memory that several processes
// may share.
//
// The kept part of a stack is cut into cells of whole chunks, and each cell has a flag. The first reader that
// needs a cell claims it and decompresses it. A reader that has to wait decompresses the cells that come
// next.
#pragma once

#include <atomic>

#include "core/mapping.hpp"
#include "formats/frames.hpp"
#include "operators/array.hpp"

namespace strata::internal {

class CachedFrames final : public FrameStack {
 public:
  /// It reads straight from `source` until keep() is called.
  explicit CachedFrames(Frames source);

  /// The memory that keep() needs for `block`. It is a multiple of 64 bytes.
  Index bytes_for(Block block) const;

  /// Keeps `block` in `memory` from `offset` on, where it must hold zeros. With `unmaps`, the pages are a
  /// file's, and leave the process after each use. No read may be going on.
  void keep(Block block, std::shared_ptr<const Mapping> memory, Index offset, bool unmaps);
  void keep_nothing() { keep({}, nullptr, 0, false); }

  void read(Range frames, Range rows, Samples to) const override;

 private:
  enum class CellState : std::uint8_t { absent, claimed, ready, failed };

  /// The cells that `block` touches, by their numbers along the frames and the rows.
  Block cells_of(Block block) const;
  Index flag_bytes(Block block) const;
  Index sample_bytes() const { return type.fits_uint16() ? 2 : 4; }
  std::atomic_ref<CellState> state_of(Index plane, Index row) const;
  /// Where a kept row is, from the start of the memory.
  Index offset_of(Index frame, Index row) const;

  /// Returns false if some cell cannot be read, or another process takes too long over one.
  bool await(Block cells) const;
  void fill(Index plane, Index row) const;

  Frames source_;
  Extent cell_;
  Block kept_;
  std::shared_ptr<const Mapping> memory_;
  Index offset_ = 0;
  bool unmaps_ = false;
};

}  // namespace strata::internal
