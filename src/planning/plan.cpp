#include "planning/plan.hpp"

#include <tuple>

namespace strata::internal {
namespace {

double weight_of(Index bytes) { return std::pow(static_cast<double>(bytes), 0.04); }

}  // namespace

double Plan::iteration_seconds() const {
  std::vector<Times> times;
  times.reserve(ranks.size());
  for (const RankPlan& rank : ranks) times.push_back(rank.times);
  return overlapped_seconds(times, layout.overlap, calls);
}

Index Plan::most(Index RankCost::*bytes) const {
  Index largest = 0;
  for (const RankPlan& rank : ranks) largest = greater(largest, rank.*bytes);
  return largest;
}

double score_of(double seconds, Index bytes) {
  constexpr double kUnnoticedSeconds = 0.2;
  return (seconds + kUnnoticedSeconds) * weight_of(bytes);
}

double score(const Plan& plan) {
  return score_of(plan.iteration_seconds(),
                  plan.most(&RankCost::memory_bytes) + plan.most(&RankCost::streamed_bytes));
}

double score_on_grid(const Plan& plan) {
  return plan.iteration_seconds() * weight_of(plan.most(&RankCost::memory_bytes));
}

void keep_better(std::optional<Plan>& best, std::optional<Plan> tried, double (*scored)(const Plan&)) {
  const auto rank = [&](const Plan& plan) { return std::pair(plan.layout.storage.place, scored(plan)); };
  if (tried && (!best || rank(*tried) < rank(*best))) best = std::move(tried);
}

LocalExtent largest_extent(const Plan& plan) {
  LocalExtent largest = plan.ranks.front();
  Index slices = 0;
  for (const RankPlan& rank : plan.ranks) {
    if (rank.rows.size() > largest.rows.size())
      std::tie(largest.slab, largest.rows) = std::tie(rank.slab, rank.rows);
    slices = greater(slices, rank.slab.size());
    largest.views = greater(largest.views, rank.views);
    if (rank.own_slices.size() > largest.own_slices.size()) largest.own_slices = rank.own_slices;
    largest.own_rows = greater(largest.own_rows, rank.own_rows);
    largest.own_views = greater(largest.own_views, rank.own_views);
    largest.row_exchange.widen(rank.row_exchange);
    largest.merge.widen(rank.merge);
  }
  largest.slab = Range{0, slices}.shifted(lesser(largest.slab.first, plan.layout.slices().end - slices));
  return largest;
}

}  // namespace strata::internal
