#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/error.hpp"
#include "mpi/exchange_plan.hpp"
#include "tests/support/problems.hpp"

namespace strata::testing {
namespace {

std::vector<Share> shares_of(const Decomposition& decomposition, Index group) {
  std::vector<Share> shares;
  for (Index slab = 0; slab < decomposition.process_grid().slabs; ++slab)
    shares.push_back(decomposition.share(slab, group));
  return shares;
}

TEST(Decomposition, GivesEachSliceToOneSlabAndEachViewToOneGroup) {
  const Subproblem whole = whole_problem(plain_orbit({16, 100}, 181), {16, 16, 100, 1, {}});
  const Decomposition decomposition(whole.geometry, whole.grid, 24, 3);
  std::multiset<Index> views;
  for (Index group = 0; group < 3; ++group) {
    Index next_slice = 0;
    for (const Share& share : shares_of(decomposition, group)) {
      EXPECT_EQ(share.slab.first, next_slice);
      EXPECT_NEAR(share.slab.size(), 12.5, 0.5);
      next_slice = share.slab.end;
    }
    EXPECT_EQ(next_slice, 100);
    for (const Index view : decomposition.share(0, group).view_list()) views.insert(view);
  }
  EXPECT_EQ(views.size(), 181);
  for (Index view = 0; view < 181; ++view) EXPECT_EQ(views.count(view), 1);
}

TEST(Decomposition, UprightParallelSlabsReadTheirOwnRowsAndExchangeNothing) {
  Orbit orbit = plain_orbit({16, 37}, 20);
  orbit.pixel = 0.00065;
  const Decomposition decomposition(geometry_of(orbit), {16, 16, 37, 0.00065, {}}, 5, std::nullopt);
  const std::vector<Share> shares = shares_of(decomposition, 0);
  ASSERT_EQ(shares.size(), 5);
  for (Index slab = 0; slab < 5; ++slab) {
    EXPECT_EQ(shares[slab].rows, shares[slab].slab);
    EXPECT_TRUE(plan_exchange(shares, slab, 16).rounds.empty());
  }
}

TEST(Decomposition, AHelicalSlabHoldsOnlyTheViewsThatSeeIt) {
  Orbit orbit = cone_orbit({32, 8}, 1, 200);
  orbit.angles = evenly_spaced(0, 3600, 400);
  orbit.helix_pitch = 8;
  const Decomposition decomposition(geometry_of(orbit), {32, 32, 88, 1, {}}, 4, 1);
  for (const Share& share : shares_of(decomposition, 0)) EXPECT_NEAR(share.view_count(), 140, 40);
}

TEST(Decomposition, TakesViewGroupsWhenRanksOutnumberSlices) {
  const ScanGeometry geometry = geometry_of(plain_orbit({64, 2}, 180));
  EXPECT_EQ(Decomposition(geometry, {64, 64, 2, 1, {}}, 8, std::nullopt).process_grid().slabs, 2);
  EXPECT_THROW(Decomposition(geometry, {64, 64, 2, 1, {}}, 8, 3), InputError);
}

using Line = std::pair<Index, Index>;  // view and row of the whole scan

/// What `slab` sends to `peer`, round by round.
std::vector<std::vector<Line>> lines_sent(const std::vector<Share>& shares, Index slab, Index peer,
                                          Index columns) {
  const ExchangePlan plan = plan_exchange(shares, slab, columns);
  const std::vector<Index> views = shares[slab].view_list();
  std::vector<std::vector<Line>> rounds;
  for (const auto& round : plan.rounds) {
    for (const Transfer& transfer : round) {
      EXPECT_LE(transfer.offset + transfer.views.size() * transfer.rows.size() * columns, plan.buffer_floats);
      if (transfer.peer_slab != peer) continue;
      std::vector<Line>& lines = rounds.emplace_back();
      for (Index i = transfer.views.first; i < transfer.views.end; ++i) {
        for (Index row = transfer.rows.first; row < transfer.rows.end; ++row)
          lines.emplace_back(views[plan.view_table[i]], shares[slab].rows.first + row);
      }
    }
  }
  return rounds;
}

TEST(ExchangePlan, PeersSwapExactlyTheirSharedRowsAndOneOwnsEach) {
  for (const Family family : kFamilies) {
    SCOPED_TRACE(name_of(family));
    const Subproblem whole = random_problem(family, 7);
    const Index columns = whole.geometry.detector.columns;
    const std::vector<Share> shares = shares_of(Decomposition(whole.geometry, whole.grid, 10, 2), 1);
    std::map<Line, Index> holders;
    std::map<Line, Index> owners;
    std::map<Line, Index> sends;
    for (Index slab = 0; slab < count_of(shares); ++slab) {
      const ExchangePlan plan = plan_exchange(shares, slab, columns);
      auto owned = plan.owned_rows.begin();
      for (const Index view : shares[slab].view_list()) {
        for (Index row = shares[slab].rows.first; row < shares[slab].rows.end; ++row) {
          ++holders[{view, row}];
          owners[{view, row}] += *owned++;
        }
      }
      for (Index peer = 0; peer < count_of(shares); ++peer) {
        const auto rounds = lines_sent(shares, slab, peer, columns);
        EXPECT_EQ(rounds, lines_sent(shares, peer, slab, columns));
        for (const auto& round : rounds) {
          for (const Line& line : round) ++sends[line];
        }
      }
    }
    for (const auto& [line, count] : holders) {
      ASSERT_EQ(owners[line], 1);
      ASSERT_EQ(sends[line], count * (count - 1));
    }
  }
}

}  // namespace
}  // namespace strata::testing
