// Defines Array, a rank's part of a volume or a scan. An array is resident if its floats are in the back
// end's compute memory. If there is no room for that, it is packed (see line_operations.hpp), or is in host
// memory or in a scratch file. It then passes through compute memory a block at a time.
#pragma once

#include <span>

#include "core/file.hpp"
#include "kernels/common/backend/buffer.hpp"

namespace strata::internal {

enum class Place { compute, host, scratch };

/// A range of rows in a range of planes of an array, with all their columns.
struct Block {
  Range planes;
  Range rows;

  Extent extent(Index columns) const { return {planes.size(), rows.size(), columns}; }

  /// The offset at which `inner` starts in a dense copy of this block.
  Index offset_of(Block inner, Index columns) const {
    return extent(columns).offset(inner.planes.first - planes.first, inner.rows.first - rows.first, 0);
  }

  bool operator==(const Block&) const = default;
};

/// Divides `region` into blocks of at most `most_floats` floats, except that a row is never cut. Each block
/// is whole planes of the region or some rows of one plane, and so is contiguous in a dense copy of the
/// region.
std::vector<Block> split_block(Block region, Index columns, Index most_floats);

/// `both` keeps the floats, and a packed copy that is quicker to stream.
enum class Encoding { floats, packed, both };

/// Compute memory through which packed lines pass. Each half must hold a line, packed or plain. A thread
/// needs its own.
using PackingSpace = std::span<float>;

/// A new array is uninitialised. Different threads may read and write different blocks at the same time.
class Array {
 public:
  /// `space` serves the calls that bring none, which the main thread makes.
  Array(Backend& backend, Extent extent, Place place, const std::filesystem::path& scratch_folder = {},
        Encoding encoding = Encoding::floats, PackingSpace space = {});

  /// The memory or the file that such an array takes.
  static Index bytes_for(Extent extent, Encoding encoding);

  Extent extent() const { return extent_; }
  Block whole() const { return planes({0, extent_.planes}); }
  Block planes(Range range) const { return {range, {0, extent_.rows}}; }
  bool is_exact() const { return encoding_ != Encoding::packed; }
  Index compute_bytes() const { return place_ == Place::compute ? bytes_for(extent_, encoding_) : 0; }

  /// The packed lines, as an array of floats with packed_width() columns; or null if there are none.
  const Array* packed() const { return packed_.get(); }

  /// Returns the address of the first line of `block`, or null unless the array is resident.
  float* resident(Block block) { return is_resident() ? memory_.data() + offset_of(block) : nullptr; }
  const float* resident(Block block) const {
    return is_resident() ? memory_.data() + offset_of(block) : nullptr;
  }

  /// These copy a block to or from a dense array, in order with the other work in `queue`. That array may be
  /// on the host or on the device if this one is exact, and must otherwise be in compute memory.
  void read(Queue& queue, Block block, float* to, PackingSpace space = {}) const;
  void write(Queue& queue, Block block, const float* from, PackingSpace space = {});

 private:
  bool is_resident() const { return place_ == Place::compute && encoding_ == Encoding::floats; }
  Index offset_of(Block block) const { return whole().offset_of(block, extent_.columns); }

  void unpack(Queue& queue, Block block, float* to, PackingSpace space) const;
  void pack(Queue& queue, Block block, const float* from, PackingSpace space);
  /// The parts of `block` that fit in `space`; or all of it, if the packed lines are in compute memory.
  std::vector<Block> split_for(Block block, PackingSpace space) const;

  /// Calls `visit(byte offset in the file, offset in the dense block, bounce buffer)` for each short
  /// contiguous run of the block. The bounce buffer is host memory of the run's length.
  template <class Visit>
  void for_each_file_run(Block block, Visit visit) const;

  Extent extent_;
  Place place_;
  Encoding encoding_;
  PackingSpace space_;
  Buffer<float> memory_;
  std::unique_ptr<File> file_;
  std::unique_ptr<Array> packed_;
};

}  // namespace strata::internal
