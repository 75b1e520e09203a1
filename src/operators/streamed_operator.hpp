// A rank's operator for arrays on the host or in scratch files. While one tile is projected the next is
// loaded, and the last output is finished and put away.
#pragma once

#include "kernels/common/projector.hpp"
#include "operators/operator.hpp"
#include "operators/store.hpp"
#include "operators/sweeps.hpp"

namespace strata {

/// It has one stage for each ordered subset, of all slices.
class StreamedOperator final : public LocalOperator {
 public:
  /// Beside the projector's.
  static Index workspace_bytes(const StreamShape& shape, const TileLimits& limits);

  /// `batch_views` is the plan's bound on a batch. Tiles sized for shorter ones would get more rows than
  /// planned.
  StreamedOperator(Store& store, const ProjectorKind& kind, const Subproblem& part,
                   std::span<const Range> batches, Index batch_views, const StreamShape& shape,
                   Index subsets = 1);

  void forward(Range views, const Array& volume, Array& scan, const Step& finish) override;
  void back(Range views, Range slices, const Array& scan, Array& volume, const Weights& weights,
            const Step& finish) override;

 private:
  /// Where one direction's tiles lie in the buffer: the inputs, and then the outputs.
  struct Slots {
    Index input_floats;
    Index output_floats;
    Index outputs;

    Index input(Index number) const { return number % StreamShape::kInputs * input_floats; }
    Index output(Index slot) const { return StreamShape::kInputs * input_floats + slot * output_floats; }
    Index floats() const { return output(outputs); }
  };

  /// Forward, and back.
  static std::array<Slots, 2> slots_for(const StreamShape& shape, const TileLimits& limits);

  /// What differs between the two directions.
  struct Pass {
    const std::vector<Sweep>& sweeps;
    Slots slots;
    const Array& input;
    Index output_columns;
    std::function<Block(const Tile&)> input_block;
    std::function<Block(const Tile&)> output_block;
    std::function<void(const Tile&, const float* input, float* output)> project;
    std::function<void(Queue&, Desk&, Block piece, float* values)> put_away;
  };

  const Sweeps& sweeps_of(Range views) const;
  void run(const Pass& pass);
  Block in_volume(const Tile& tile) const { return {tile.slab.shifted(-slab_.first), {0, slice_rows_}}; }
  Block in_scan(const Tile& tile) const { return {tile.views, tile.rows.shifted(-rows_.first)}; }

  Store& store_;
  Range slab_;
  Range rows_;
  Index slice_rows_;
  TileLimits limits_;
  std::vector<Sweeps> sweeps_;
  std::unique_ptr<Projector> projector_;  ///< null if there is nothing to project
  std::array<Slots, 2> slots_;
  Buffer<float> buffer_;
  Lane loader_;
};

}  // namespace strata
