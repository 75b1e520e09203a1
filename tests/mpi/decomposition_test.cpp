#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "geometry/quarter_turns.hpp"
#include "geometry/subsets.hpp"
#include "mpi/exchange_plan.hpp"
#include "planning/slab_cuts.hpp"
#include "tests/support/problems.hpp"

namespace strata::internal::testing {
namespace {

std::vector<Share> even_shares(const Subproblem& whole, ProcessGrid grid, Index group, Batching batching = {},
                               bool share_rows = false) {
  const Decomposition decomposition(whole.geometry, whole.grid);
  return decomposition.shares(decomposition.view_group(grid.view_groups, group, batching),
                              even_cuts(whole.slab, grid.slabs), share_rows);
}

TEST(Decomposition, GivesEachViewToOneGroupAndOneBatch) {
  for (const Index count : {2, 23, 181, 1441}) {
    const Subproblem whole = whole_problem(plain_orbit({16, 4}, count), {16, 16, 4, 1, {}});
    std::multiset<Index> views;
    for (Index group = 0; group < 3; ++group) {
      const Share share = even_shares(whole, {1, 3}, group, {5}).front();
      EXPECT_LE(share.view_count(), most_views_in_share(count, 3));
      for (const Range& batch : share.batches) {
        EXPECT_LE(batch.size(), most_views_in_share(share.view_count(), 5));
        for (Index position = batch.first; position < batch.end; ++position)
          views.insert(share.view_list().at(position));
      }
    }
    EXPECT_EQ(views.size(), count);
    for (Index view = 0; view < count; ++view) EXPECT_EQ(views.count(view), 1);
  }
}

TEST(Decomposition, SpreadsSubsetsOverAnglesAndKeepsTheirQuarterTurns) {
  constexpr Index kSubsets = 10;
  Orbit orbit = cone_orbit({16, 4}, 360, 100);
  std::shuffle(orbit.angles.begin(), orbit.angles.end(), std::mt19937());
  Index before = -kSubsets / 2;
  std::set<Index> used;
  for (const std::vector<Index>& subset : ordered_subsets(geometry_of(orbit), kSubsets)) {
    const auto degree = [&](Index view) { return std::llround(orbit.angles[view]) % kSubsets; };
    const Index own = degree(subset.front());
    EXPECT_EQ(std::ranges::count(subset, own, degree), 360 / kSubsets);
    EXPECT_EQ(subset.size(), 360 / kSubsets);
    EXPECT_GE(lesser(std::abs(own - before), kSubsets - std::abs(own - before)), 3);
    used.insert(before = own);
  }
  EXPECT_EQ(used.size(), kSubsets);
}

TEST(Decomposition, GivesTheSameSubsetsOnAnyProcessGrid) {
  const Subproblem whole = whole_problem(cone_orbit({16, 4}, 92, 100), {16, 16, 4, 1, {}});
  for (const Index count : {3, 23, 92}) {
    const Decomposition decomposition(whole.geometry, whole.grid, count);
    std::vector<std::multiset<Index>> held(count);
    for (Index group = 0; group < 3; ++group) {
      const ViewGroup own = decomposition.view_group(3, group, {2});
      for (Index batch = 0; batch < 2 * count; ++batch)
        held[batch / 2].insert(own.views.begin() + own.batches.at(batch).first,
                               own.views.begin() + own.batches.at(batch).end);
    }
    const auto subsets = ordered_subsets(whole.geometry, count);
    for (Index subset = 0; subset < count; ++subset) {
      EXPECT_FALSE(held[subset].empty());
      EXPECT_EQ(held[subset], std::multiset(subsets[subset].begin(), subsets[subset].end()));
    }
  }
}

TEST(Decomposition, KeepsQuarterTurnsWithinABatchInAnyOrder) {
  Orbit orbit = cone_orbit({16, 4}, 360, 100);
  std::shuffle(orbit.angles.begin(), orbit.angles.end(), std::mt19937());
  const Subproblem whole = whole_problem(orbit, {16, 16, 4, 1, {}});
  for (Index group = 0; group < 3; ++group) {
    const Share share = even_shares(whole, {1, 3}, group, {4}).front();
    const Subproblem part = Decomposition(whole.geometry, whole.grid).subproblem(share);
    for (const Range& batch : share.batches)
      EXPECT_EQ(4 * count_of(group_quarter_turns(part.with_views(batch)).value().members), batch.size());
  }
}

TEST(Decomposition, UprightParallelSlabsProjectOntoRowsOfTheirOwn) {
  Orbit orbit = plain_orbit({16, 37}, 20);
  orbit.pixel = 0.00065;
  const Subproblem whole = whole_problem(orbit, {16, 16, 37, 0.00065, {}});
  EXPECT_TRUE(separates_in_z(whole));
  EXPECT_FALSE(separates_in_z(whole_problem(orbit, {16, 16, 36, 0.00065, {}})));
  const std::vector<Share> shares = even_shares(whole, {5, 1}, 0);
  for (const Share& share : shares) EXPECT_EQ(share.rows, share.slab);
}

TEST(Decomposition, AHelicalSlabHoldsOnlyTheViewsThatSeeIt) {
  Orbit orbit = cone_orbit({32, 8}, 1, 200);
  orbit.angles = evenly_spaced(0, 3600, 400);
  orbit.helix_pitch = 8;
  for (const Share& share : even_shares(whole_problem(orbit, {32, 32, 88, 1, {}}), {4, 1}, 0))
    EXPECT_NEAR(share.view_count(), 140, 40);
}

using Line = std::pair<Index, Index>;  // view and row of the whole scan

std::vector<Line> lines_of(const Holding& holding) {
  std::vector<Line> lines;
  for (const Index view : holding.view_list()) {
    for (Index row = holding.rows.first; row < holding.rows.end; ++row) lines.emplace_back(view, row);
  }
  return lines;
}

TEST(Decomposition, GivesEachProjectedLineOneOwner) {
  for (const Family family : kFamilies) {
    for (const Index slabs : {2, 5, 40}) {
      SCOPED_TRACE(name_of(family));
      const std::vector<Share> shares = even_shares(random_problem(family, 7), {slabs, 2}, 1, {3}, true);
      std::set<Line> owned;
      for (const Share& share : shares) {
        for (const Line& line : lines_of(share.own)) ASSERT_TRUE(owned.insert(line).second);
      }
      for (const Share& share : shares) {
        for (const Line& line : lines_of(share)) ASSERT_TRUE(owned.contains(line));
      }
    }
  }
}

TEST(Decomposition, SlabsOwnEvenSharesOfLinesThatTheyProjectOnto) {
  Orbit helix = cone_orbit({32, 8}, 1, 200);
  helix.angles = evenly_spaced(0, 3600, 400);
  std::vector problems{whole_problem(cone_orbit({96, 96}, 40, 200), {96, 96, 96, 1, {}})};
  problems.push_back(problems.front());
  for (View& view : problems.back().geometry.views) view.v = -1. * view.v;
  for (const double pitch : {8, -8}) {
    helix.helix_pitch = pitch;
    problems.push_back(whole_problem(helix, {32, 32, 88, 1, {}}));
  }
  for (const Subproblem& whole : problems) {
    constexpr Index kSlabs = 6;
    for (const Share& share : even_shares(whole, {kSlabs, 1}, 0, {}, true)) {
      const std::vector<Line> projected = lines_of(share);
      const std::vector<Line> owned = lines_of(share.own);
      const std::set<Line> shadow(projected.begin(), projected.end());
      EXPECT_TRUE(std::ranges::all_of(owned, [&](const Line& line) { return shadow.contains(line); }));
      const Extent scan = whole.scan_extent();
      EXPECT_NEAR(
          static_cast<double>(kSlabs * count_of(owned)) / static_cast<double>(scan.planes * scan.rows), 1,
          0.25);
    }
  }
}

TEST(Route, ALineCrossesOnceFromEachOtherNode) {
  constexpr Index kRanksPerNode = 4;
  const ProcessGrid grid{1, 3 * kRanksPerNode};
  const Range slab{0, 24};
  const auto sizes = exchange_sizes(route_between(grid.merge_parties(0, slab, 1, 1, 0), kRanksPerNode));
  for (const ExchangeSize& size : sizes) {
    // A rank owns two slices, and relays those of one rank on each other node.
    EXPECT_EQ(size.inner_lines[kBetweenNodes], 2 * 2);
    EXPECT_EQ(size.outer_lines[kBetweenNodes], 2 * 2);
    EXPECT_EQ(size.outer_lines[kWithinNode], slab.size() * (kRanksPerNode - 1) / kRanksPerNode);
  }
}

}  // namespace
}  // namespace strata::internal::testing
