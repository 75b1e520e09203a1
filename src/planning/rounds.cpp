#include "planning/rounds.hpp"

#include <algorithm>

namespace strata::internal {
namespace {

/// The largest round for which no buffer has more than `floats`, if there is one. An owner has up to
/// `planes`.
RoundSize round_within(const ExchangeSize& size, Index planes, Index columns, Index floats) {
  const auto rows = std::max<Index>({size.outer.rows, size.inner.rows, size.sums.rows, 1});
  if (rows * columns <= floats)
    return {clamped<Index>(floats / (rows * columns), 1, greater<Index>(planes, 1)), rows};
  const auto pieces = std::max<Index>({size.outer.count, size.inner.count, size.sums.count, 1});
  return {1, greater<Index>(floats / (pieces * columns), 1)};
}

void size_blocks(StorageShape& storage, const CostModel& model, Index floats) {
  constexpr Index kSmallBlock = Index{1} << 14;
  constexpr Index kLargestBlock = Index{1} << 22;
  // Of the volumes, a BlockOp may fetch many. Of the scans, it fetches two at most.
  const bool fetches_volumes = storage.streams || storage.spilled_volumes > 0;
  storage.operands =
      fetches_volumes ? model.requirements().operands : lesser<Index>(model.requirements().operands, 2);
  const Index longest_row = greater(model.columns(), model.grid().nx);
  // All blocks together take a sixth of the memory at most, or half where they would otherwise be small.
  const Index blocks = storage.workers * (storage.operands + 2);
  const Index wanted = clamped(floats / greater<Index>(6 * blocks, 128),
                               lesser(floats / greater<Index>(2 * blocks, 32), kSmallBlock), kLargestBlock);
  // A packing space is as large as a block, and holds two lines.
  storage.block_floats = greater(storage.packs ? 4 * packed_width(longest_row) : longest_row, wanted);
}

}  // namespace

void size_rounds_and_blocks(Schedule& schedule, const CostModel& model, const LocalExtent& largest,
                            Index memory) {
  constexpr Index kSmallRound = Index{1} << 18;
  constexpr Index kLargestRound = Index{1} << 26;
  const Index floats = memory / bytes_of<float>(1);
  if (!schedule.storage.is_resident()) size_blocks(schedule.storage, model, floats);
  // The three buffers stay small beside the arrays, and beside the memory.
  const Index arrays =
      largest.slab.size() * model.slice_size() + largest.own_views * largest.own_rows * model.columns();
  const Index round_floats = lesser(clamped(arrays / 32, kSmallRound, kLargestRound), floats / 48);
  const Index stage_views =
      most_views_in_share(model.group_views(schedule.process_grid.view_groups), schedule.overlap.stages);
  schedule.row_round = round_within(largest.row_exchange, lesser(largest.own_views, stage_views),
                                    model.columns(), round_floats);
  schedule.merge_round =
      round_within(largest.merge, largest.own_slices.size(), model.grid().nx, round_floats);
}

}  // namespace strata::internal
