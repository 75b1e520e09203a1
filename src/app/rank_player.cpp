#include "app/rank_player.hpp"

#include <algorithm>
#include <set>

#include "app/bench_session.hpp"
#include "app/quantities.hpp"

namespace strata {
namespace {

/// Those that the plan finds slowest in each direction, and the one that sends most.
std::vector<Index> ranks_to_play(const Options& options, const Plan& plan) {
  if (options.rank) {
    std::vector<Index> ranks = parse_indices(*options.rank, "--rank");
    if (std::ranges::max(ranks) >= count_of(plan.ranks))
      throw InputError("--rank is {}. Give ranks from 0 to {}", *options.rank, plan.ranks.size() - 1);
    return ranks;
  }
  std::set<Index> ranks;
  for (const auto time : {&Times::forward, &Times::back, &Times::rows})
    ranks.insert(
        std::ranges::max_element(plan.ranks, {}, [&](const RankPlan& rank) { return rank.times.*time; }) -
        plan.ranks.begin());
  return {ranks.begin(), ranks.end()};
}

Times busiest_links(const Plan& plan) {
  return {0, 0, std::ranges::max(plan.ranks, {}, &RankPlan::row_link_seconds).row_link_seconds,
          slowest_of(plan.times()).merge};
}

PlayedRank play(BenchSession& bench, Index rank) {
  DistributedProblem problem(bench.planner(), {0, bench.setup().grid.nz}, rank);
  const Profile& profile = bench.session().profile();
  std::vector<PlayedRank> repeats;
  bench.with_solver(problem, [&](Solver& solver) {
    while (count_of(repeats) < bench.repeats()) {
      const auto totals = [&] {
        return std::array{profile.seconds(Phase::forward), profile.seconds(Phase::back),
                          profile.seconds(Phase::rows), profile.seconds(Phase::merge),
                          profile.seconds(Phase::exchange)};
      };
      const auto before = totals();
      problem.links().take_bytes_sent();
      const Stopwatch watch;
      solver.iterate();
      const auto spent = [&, after = totals()](std::size_t i) { return after.at(i) - before.at(i); };
      repeats.push_back({rank,
                         {spent(0), spent(1), spent(2), spent(3)},
                         watch.seconds(),
                         spent(4),
                         problem.links().take_bytes_sent()});
    }
  });
  std::ranges::sort(repeats, {}, &PlayedRank::iteration_seconds);
  return repeats[repeats.size() / 2];
}

}  // namespace

double Projection::serial_seconds() const {
  const Times links = busiest_links(plan);
  return std::ranges::max(played, {}, &PlayedRank::iteration_seconds).iteration_seconds + links.rows +
         links.merge;
}

double Projection::overlapped_seconds() const {
  // Every rank is given the busiest links of any, played or not.
  const Times links = busiest_links(plan);
  std::vector<Times> ranks;
  double other = 0;
  for (const PlayedRank& rank : played) {
    const Times& own = rank.times;
    ranks.push_back({own.forward, own.back, own.rows + links.rows, own.merge + links.merge});
    other = greater(other, rank.iteration_seconds - own.forward - own.back - rank.waiting_seconds);
  }
  return strata::overlapped_seconds(ranks, plan.layout.stage_count(), plan.layout.merge_parts) + other;
}

Projection play_ranks(const Communicator& world, Options options) {
  world.agree([&] {
    if (world.size() > 1)
      throw InputError("--ranks plays a job's ranks one at a time. Run it without mpirun or srun");
  });
  BenchSession bench(world, std::move(options));
  bench.planner().plan({0, bench.setup().grid.nz});
  const CostModel& model = bench.planner().planner().model();
  Projection projection{bench.options(),
                        bench.setup(),
                        bench.session().backend().description(),
                        model.kind().name,
                        model.machine(),
                        bench.planner().latest().value(),
                        {}};
  for (const Index rank : ranks_to_play(bench.options(), projection.plan))
    projection.played.push_back(play(bench, rank));
  return projection;
}

}  // namespace strata
