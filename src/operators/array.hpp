// A rank's part of a volume or a scan, wherever there is room for it.
#pragma once

#include "core/file.hpp"
#include "kernels/common/buffer.hpp"

namespace strata {

enum class Place { compute, host, scratch };

/// Some rows of some planes of an array.
struct Block {
  Range planes;
  Range rows;

  Extent extent(Index columns) const { return {planes.size(), rows.size(), columns}; }

  /// Where `inner` starts in a dense copy of this block.
  Index offset_of(Block inner, Index columns) const {
    return extent(columns).offset(inner.planes.first - planes.first, inner.rows.first - rows.first, 0);
  }

  bool operator==(const Block&) const = default;
};

/// Pieces that are each dense within `block`: whole planes of it, or some rows of one. A row is never cut.
std::vector<Block> pieces_of(Block block, Index columns, Index most_floats);

/// Uninitialised. Different threads may read and write different blocks.
class Array {
 public:
  Array(Backend& backend, Extent extent, Place place, const std::filesystem::path& scratch_folder = {});

  Extent extent() const { return extent_; }
  Block whole() const { return planes({0, extent_.planes}); }
  Block planes(Range range) const { return {range, {0, extent_.rows}}; }

  /// Null unless the array is in compute memory. `block` must be dense within it.
  float* resident(Block block) {
    return place_ == Place::compute ? memory_.data() + offset_of(block) : nullptr;
  }
  const float* resident(Block block) const {
    return place_ == Place::compute ? memory_.data() + offset_of(block) : nullptr;
  }

  /// Copy a block to or from a dense array, on the host or the device, in the order of `queue`.
  void read(Queue& queue, Block block, float* to) const;
  void write(Queue& queue, Block block, const float* from);

 private:
  Index offset_of(Block block) const { return whole().offset_of(block, extent_.columns); }

  /// Calls `visit(byte offset in the file, offset in the dense block, bounce buffer)` for each short run.
  template <class Visit>
  void for_each_file_run(Block block, Visit visit) const;

  Extent extent_;
  Place place_;
  Buffer<float> memory_;
  std::unique_ptr<File> file_;
};

}  // namespace strata
