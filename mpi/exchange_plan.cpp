#include "mpi/exchange_plan.hpp"

#include <algorithm>
#include <map>

namespace strata {
namespace {

/// Rounds keep the two buffers together near an eighth of the largest share of the scan, within these bounds.
Index views_per_round(const std::vector<Share>& shares, Index columns) {
  constexpr Index kLeastFloats = Index{1} << 12;
  constexpr Index kMostFloats = Index{1} << 24;
  Index largest_scan = 0;
  Index most_rows_sent = 1;
  for (const Share& share : shares) {
    Index rows_sent = -share.rows.size();
    for (const Share& other : shares) rows_sent += intersection(share.rows, other.rows).size();
    most_rows_sent = greater(most_rows_sent, rows_sent);
    largest_scan = greater(largest_scan, share.view_count() * share.rows.size() * columns);
  }
  return greater<Index>(1,
                        clamped(largest_scan / 16, kLeastFloats, kMostFloats) / (most_rows_sent * columns));
}

}  // namespace

ExchangePlan plan_exchange(const std::vector<Share>& shares, Index own_slab, Index columns) {
  const Share& own = shares[own_slab];
  const std::vector<Index> own_views = own.view_list();
  const Index round_length = views_per_round(shares, columns);
  ExchangePlan plan;
  plan.owned_rows.assign(own_views.size() * own.rows.size(), 1);
  std::map<Index, std::vector<Transfer>> rounds;
  for (Index slab = 0; slab < count_of(shares); ++slab) {
    const Range rows = intersection(own.rows, shares[slab].rows).shifted(-own.rows.first);
    if (slab == own_slab || rows.empty()) continue;
    for (const Index view : shares[slab].view_list()) {
      const auto found = std::lower_bound(own_views.begin(), own_views.end(), view);
      if (found == own_views.end() || *found != view) continue;
      const Index position = found - own_views.begin();
      if (slab < own_slab)
        std::fill_n(&plan.owned_rows[position * own.rows.size() + rows.first], rows.size(), 0);
      std::vector<Transfer>& round = rounds[view / round_length];
      if (round.empty() || round.back().peer_slab != slab)
        round.push_back({slab, {count_of(plan.view_table), 0}, rows, 0});
      plan.view_table.push_back(static_cast<int>(position));
      round.back().views.end = count_of(plan.view_table);
    }
  }
  for (auto& [number, round] : rounds) {
    Index offset = 0;
    for (Transfer& transfer : round) {
      transfer.offset = offset;
      offset += transfer.views.size() * transfer.rows.size() * columns;
    }
    plan.buffer_floats = greater(plan.buffer_floats, offset);
    plan.rounds.push_back(std::move(round));
  }
  return plan;
}

}  // namespace strata
