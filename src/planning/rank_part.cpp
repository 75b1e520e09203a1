#include "planning/rank_part.hpp"

#include <algorithm>

#include "mpi/range_lists.hpp"

namespace strata::internal {
namespace {

std::vector<std::uint8_t> counted_rows_of(std::span<const Share> shares, Index slab) {
  const LineSet own = shares[slab].own.lines();
  std::vector<std::uint8_t> counted(own.count(), 1);
  for (const Share& earlier : shares.first(slab)) {
    const Range rows = intersection(earlier.own.rows, own.rows);
    if (rows.empty()) continue;
    for (const Range places : intersection(earlier.own.places, own.planes)) {
      const Block block = own.place_of({places, rows});
      for (Index view = block.planes.first; view < block.planes.end; ++view)
        std::fill_n(counted.begin() + view * own.rows.size() + block.rows.first, rows.size(), 0);
    }
  }
  return counted;
}

void plan_stages(RankPart& part, const Planner& planner, const Layout& layout, const ViewGroup& group,
                 std::span<const Share> shares, Index slab) {
  const Route rows = planner.row_route(layout, shares, group.number);
  part.extent.row_exchange = exchange_sizes(rows)[slab];
  const std::vector<Range> places = layout.stages_of(group.batches);
  for (const Range views : layout.stages_of(part.share.batches)) {
    const Range planes = places[part.schedule.stages.size()];
    RankSchedule::Stage& stage = part.schedule.stages.emplace_back(RankSchedule::Stage{views, {}});
    if (layout.overlap.shadow_buffers > 0) {
      stage.rounds = plan_rounds(rows, slab, planes, part.share.lines().within({planes, part.share.rows}),
                                 layout.row_round);
    }
  }
}

void plan_parts(RankPart& part, const Planner& planner, const Layout& layout, Index slab, Index group) {
  const Range slices = part.share.slab;
  const LineSet stored{{slices}, {0, planner.cost_model().grid().ny}};
  for (Index step = 0; step < layout.overlap.parts; ++step) {
    const Route merge = planner.merge_route(layout, slab, step);
    part.extent.merge.add(exchange_sizes(merge)[group]);
    part.schedule.parts.push_back({merge.parties[group].held.planes.front().shifted(-slices.first),
                                   plan_rounds(merge, group, slices, stored, layout.merge_round)});
  }
}

}  // namespace

RankPart rank_part(const Planner& planner, const Layout& layout, Index rank) {
  const ProcessGrid grid = layout.process_grid;
  const CostModel& model = planner.cost_model();
  const Index slab = grid.slab_of(rank);
  const ViewGroup group =
      planner.decomposition().view_group(grid.view_groups, grid.group_of(rank), layout.batching);
  const std::vector<Share> shares = planner.decomposition().shares(group, layout.cuts, layout.shares_rows);
  RankPart part{shares[slab], LocalExtent::of(shares[slab]), {}, counted_rows_of(shares, slab)};
  plan_stages(part, planner, layout, group, shares, slab);
  plan_parts(part, planner, layout, slab, group.number);
  RankSchedule& schedule = part.schedule;
  schedule.overlap = layout.overlap;
  schedule.slab = {part.share.slab.size(), model.grid().ny, model.grid().nx};
  schedule.shadow = model.shadow_extent(layout, part.extent);
  schedule.buffers = model.exchange_buffers(layout, part.extent);
  schedule.packs_messages = model.packs_messages();
  schedule.adjacent = adjacent_ranks(grid, layout.cuts, rank);
  return part;
}

}  // namespace strata::internal
