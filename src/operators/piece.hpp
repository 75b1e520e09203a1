// Pointwise work on arrays is written for one piece at a time, so it runs alike wherever the arrays are.
#pragma once

#include <functional>

#include "kernels/common/neighbours.hpp"
#include "kernels/common/sink.hpp"
#include "operators/array.hpp"

namespace strata {

class Desk;

/// A dense block of the array being worked on, in compute memory.
struct Piece {
  Queue& queue;
  Desk& desk;
  Block block;
  Extent extent;
  float* values;

  /// The same block of another array, or the block given, which must be no larger.
  const float* beside(const Array& other) const { return beside(other, block); }
  const float* beside(const Array& other, Block wanted) const;

  /// The same, for an array that the step changes too. Other pieces must not read that block.
  float* to_change(Array& other) const { return to_change(other, block); }
  float* to_change(Array& other, Block wanted) const;

  /// The same block of a volume, with the row and the slice on one side of it. That takes three operands.
  Neighbours around(const Array& volume, Side side, const Array& halo) const;

  void run(const Operation& operation, double* sums = nullptr) const { queue.run(operation, extent, sums); }
};

/// It may be empty, and may be called from several threads at once.
using Step = std::function<void(const Piece&)>;

/// A weight for each voxel of a slab, with a run of equal slices stored once. Without `slices`, all are 1.
struct Weights {
  const Array* slices = nullptr;
  Range equal_slices;

  Index stored_slice(Index slice) const { return VoxelWeights{nullptr, 0, equal_slices}.stored_slice(slice); }
  VoxelWeights beside(const Piece& piece) const;
};

enum class Access { read, write, update };

/// Room in compute memory for one piece and the operands beside it. Resident arrays need none, and are one
/// piece.
class Desk {
 public:
  Desk(Backend& backend, Index piece_floats, Index operands);

  std::vector<Block> pieces(Block block, Index columns) const;

  /// Runs `step` on a piece that is in compute memory already.
  void apply(Queue& queue, Block piece, Index columns, float* values, const Step& step);

  /// Brings a piece of `array` in, runs `step`, and puts it back.
  void visit(Queue& queue, Array& array, Block piece, Access access, const Step& step);

  /// The same for all pieces of `block`, one after the other.
  void visit_all(Queue& queue, Array& array, Block block, Access access, const Step& step);

  const float* fetch(Queue& queue, const Array& array, Block block);

  /// It is put back when the step ends.
  float* fetch_to_change(Queue& queue, Array& array, Block block);

  /// Operands are kept from piece to piece. Call it before each pass, since they may have changed.
  void forget_operands();

 private:
  struct Operand {
    Buffer<float> values;
    const Array* source = nullptr;
    Block block;
    Array* changed = nullptr;
  };

  Buffer<float> values_;
  std::vector<Operand> operands_;
};

}  // namespace strata
