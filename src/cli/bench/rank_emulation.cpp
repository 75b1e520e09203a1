#include "cli/bench/rank_emulation.hpp"

#include <algorithm>
#include <set>

#include "cli/bench/bench_session.hpp"

namespace strata::internal {
namespace {

/// The user's, or else those that the plan finds slowest in each direction, and the one that sends most.
std::vector<Index> ranks_to_emulate(const ClusterConfig& cluster, const Plan& plan) {
  if (const auto& stated = cluster.emulated_ranks) {
    std::vector<Index> ranks = stated->values();
    if (std::ranges::max(ranks) >= count_of(plan.ranks))
      throw InputError("--rank is {}. Give ranks from 0 to {}", stated->text(), plan.ranks.size() - 1);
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
  std::vector<Times> links;
  links.reserve(plan.ranks.size());
  for (const RankPlan& rank : plan.ranks) links.push_back(rank.link_times);
  return slowest_of(links);
}

EmulatedRank emulate(BenchSession& bench, Index rank) {
  DistributedProblem problem(bench.plan(), {0, bench.setup().grid.nz}, rank);
  const Profile& profile = bench.session().profile();
  const auto totals = [&] {
    return std::array{profile.seconds(Phase::forward), profile.seconds(Phase::back),
                      profile.seconds(Phase::rows), profile.seconds(Phase::merge),
                      profile.seconds(Phase::exchange)};
  };
  std::vector<EmulatedRank> repeats;
  auto before = totals();
  Stopwatch watch;
  bench.iterate_on_noise(problem, [&](bool is_first) {
    const double seconds = watch.seconds();
    const auto after = totals();
    const auto spent = [&](std::size_t i) { return after.at(i) - before.at(i); };
    const Index bytes_sent = problem.take_bytes_sent();
    if (!is_first)
      repeats.push_back({rank, {spent(0), spent(1), spent(2), spent(3)}, seconds, spent(4), bytes_sent});
    before = after;
    watch = {};
  });
  std::ranges::sort(repeats, {}, &EmulatedRank::iteration_seconds);
  return repeats[repeats.size() / 2];
}

}  // namespace

double ScalingEstimate::serial_seconds() const {
  return std::ranges::max(emulated, {}, &EmulatedRank::iteration_seconds).iteration_seconds +
         busiest_links(plan).serial();
}

double ScalingEstimate::overlapped_seconds() const {
  // Every rank is given the busiest links of any, emulated or not.
  const Times links = busiest_links(plan);
  std::vector<Times> ranks;
  double other = 0;
  for (const EmulatedRank& rank : emulated) {
    const Times& own = rank.times;
    ranks.push_back(own + links);
    other = greater(other, rank.iteration_seconds - own.forward - own.back - rank.waiting_seconds);
  }
  return internal::overlapped_seconds(ranks, plan.layout.overlap, plan.calls) + other;
}

ScalingEstimate emulate_ranks(const Communicator& world, const Config& request, BenchProblem problem) {
  world.collective_try([&] {
    if (world.size() > 1)
      throw InputError("--ranks plays a job's ranks one at a time. Run it without mpirun or srun");
  });
  BenchSession bench(world, request, problem);
  JobPlan& plan = bench.plan();
  plan.layout_for({0, bench.setup().grid.nz});
  ScalingEstimate estimate{bench.setup(),         bench.session().backend().description(),
                           plan.kernel().name,    plan.cost_model().machine(),
                           plan.latest().value(), {}};
  for (const Index rank : ranks_to_emulate(request.cluster, estimate.plan))
    estimate.emulated.push_back(emulate(bench, rank));
  return estimate;
}

}  // namespace strata::internal
