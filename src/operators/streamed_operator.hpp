// Applies a rank's block of the system matrix to arrays that are in host memory or in scratch files, in the
// order that sweeps.hpp plans. While one tile is projected, the next tile's input is loaded, and the previous
// output is finished and written back.
#pragma once

#include "kernels/common/projectors/projector.hpp"
#include "operators/array_storage.hpp"
#include "operators/operator.hpp"
#include "operators/sweeps.hpp"

namespace strata::internal {

/// Each of the `stages` has the same number of batches. A Portion must cover all slices of the slab.
class StreamedOperator final : public LocalOperator {
 public:
  /// The memory for the tiles' inputs and outputs. It does not include the projector's own work space.
  static Index workspace_bytes(const StreamShape& shape, const TileLimits& limits, bool packs);

  /// `batch_views` is the plan's upper bound on the views in a batch. Sizing the tiles by the actual batches,
  /// which may be shorter, would give them more rows than were planned.
  StreamedOperator(ArrayStorage& storage, const ProjectorKind& kind, const Subproblem& part,
                   std::span<const Range> batches, Index batch_views, const StreamShape& shape,
                   Index stages = 1);

  void forward(const Portion& portion, const Array& volume, Array& scan, const BlockOp& finish) override;
  void back(const Portion& portion, const Array& scan, Array& volume, const Weights& weights,
            const BlockOp& finish) override;

 private:
  /// The layout of the buffer for one direction: the slots for the inputs, followed by those for the outputs.
  /// Packed inputs take smaller slots, and then one more holds the floats of the tile that is being
  /// projected.
  struct Slots {
    Index input_floats;
    Index packed_floats;  ///< 0 if no input is packed
    Index output_floats;
    Index outputs;

    Index input(Index number) const { return number % StreamShape::kInputs * input_floats; }
    Index packed(Index number) const { return number % StreamShape::kInputs * packed_floats; }
    Index unpacked() const { return StreamShape::kInputs * packed_floats; }
    Index output(Index slot) const {
      return greater(StreamShape::kInputs * input_floats, unpacked() + input_floats) + slot * output_floats;
    }
    Index floats() const { return output(outputs); }
  };

  /// Returns the layouts for forward projection and for back-projection, in that order.
  static std::array<Slots, 2> slots_for(const StreamShape& shape, const TileLimits& limits, bool packs);

  /// All that differs between forward projection and back-projection, so that run() serves both.
  struct Pass {
    const std::vector<Sweep>& sweeps;
    Slots slots;
    const Array& input;
    Index output_columns;
    std::function<Block(const Tile&)> input_block;
    std::function<Block(const Tile&)> output_block;
    std::function<void(const Tile&, const float* input, float* output)> project;
    std::function<void(Queue&, StagingBuffers&, Block block, float* values)> put_away;
  };

  const Sweeps& sweeps_of(Range views) const;
  void run(const Pass& pass);
  Block in_volume(const Tile& tile) const { return {tile.slab.shifted(-slab_.first), {0, slice_rows_}}; }
  Block in_scan(const Tile& tile, const Portion& portion) const {
    return {tile.views.shifted(-portion.first_view), tile.rows.shifted(-rows_.first)};
  }

  ArrayStorage& storage_;
  Range slab_;
  Range rows_;
  Index slice_rows_;
  TileLimits limits_;
  std::vector<Sweeps> sweeps_;
  std::unique_ptr<Projector> projector_;  ///< null if there is nothing to project
  std::array<Slots, 2> slots_;
  Buffer<float> buffer_;
  AsyncWorker loader_;
};

}  // namespace strata::internal
