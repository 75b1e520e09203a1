// Defines BlockOp, the form in which solvers write their pointwise work. A BlockOp sees one block of an array
// at a time, in compute memory, and asks for the matching blocks of other arrays, its operands. The same code
// therefore runs whether the arrays are resident or streamed (see array.hpp).
#pragma once

#include <functional>

#include "kernels/common/operations/neighbours.hpp"
#include "kernels/common/projectors/output_view.hpp"
#include "operators/array.hpp"

namespace strata::internal {

class StagingBuffers;

/// A dense block of the array that is being worked on, in compute memory.
struct BlockView {
  Queue& queue;
  StagingBuffers& staging;
  Block block;
  Extent extent;
  float* values;

  /// Returns, in compute memory, the same block of another array, or the block `wanted`, which must be no
  /// larger.
  const float* operand(const Array& other) const { return operand(other, block); }
  const float* operand(const Array& other, Block wanted) const;

  /// Like operand(), for an array that the BlockOp also changes. No other block's call may read the part that
  /// is changed.
  float* mutable_operand(Array& other) const { return mutable_operand(other, block); }
  float* mutable_operand(Array& other, Block wanted) const;

  /// Returns the same block of `volume`, with the adjacent row and slice on one side. `halo` holds the slice
  /// that lies beyond the slab. This counts as three operands.
  Neighbours with_neighbours(const Array& volume, Side side, const Array& halo) const;

  void run(const Operation& operation, double* sums = nullptr) const { queue.run(operation, extent, sums); }
};

/// A BlockOp may be empty, which does nothing. It may be called from several threads at once.
using BlockOp = std::function<void(const BlockView&)>;

/// A weight for each voxel of a slab: the form of VoxelWeights for an Array. The range `equal_slices` shares
/// one stored slice. If `slices` is null, every weight is 1.
struct Weights {
  const Array* slices = nullptr;
  Range equal_slices;

  Index stored_slice(Index slice) const { return VoxelWeights{nullptr, 0, equal_slices}.stored_slice(slice); }
  VoxelWeights for_block(const BlockView& block) const;
};

/// What a BlockOp does with its own block. A streamed block is copied in unless this is `write`, and copied
/// back unless it is `read`.
enum class Access { read, write, update };

/// Buffers in compute memory for one block of an array that is not resident, and for its operands. If all
/// arrays are resident there are no buffers, and an array is a single block.
class StagingBuffers {
 public:
  StagingBuffers(Backend& backend, Index block_floats, Index operands, Index packing_floats);

  PackingSpace packing() { return {packing_.data(), static_cast<std::size_t>(packing_.size())}; }

  std::vector<Block> split(Block region, Index columns) const;

  /// Runs `op` on a block that is in compute memory already.
  void apply(Queue& queue, Block block, Index columns, float* values, const BlockOp& op);

  /// Copies a block of `array` in, runs `op`, and copies the block back, as far as `access` requires.
  void visit(Queue& queue, Array& array, Block block, Access access, const BlockOp& op);

  /// Calls visit() for all blocks of `region`, one after the other.
  void visit_all(Queue& queue, Array& array, Block region, Access access, const BlockOp& op);

  /// These two put away the dense `values` that a projection gave for one block, and apply `finish` to the
  /// result. One replaces the block of `scan`, and the other adds them to that of `volume`.
  void store(Queue& queue, Array& scan, Block block, float* values, const BlockOp& finish);
  void add(Queue& queue, Array& volume, Block block, const float* values, const Weights& weights,
           const BlockOp& finish);

  const float* fetch(Queue& queue, const Array& array, Block block);

  /// The operand is written back to its array when the BlockOp ends.
  float* fetch_mutable(Queue& queue, Array& array, Block block);

  /// Operands are cached from one block to the next. Call this before each pass over an array, since their
  /// arrays may have changed.
  void forget_operands();

 private:
  struct Operand {
    Buffer<float> values;
    const Array* source = nullptr;
    Block block;
    Array* changed = nullptr;
  };

  Buffer<float> values_;
  Buffer<float> packing_;
  std::vector<Operand> operands_;
};

}  // namespace strata::internal
