#include "planning/slab_cuts.hpp"

#include <algorithm>
#include <numeric>

namespace strata {
namespace {

/// Moves the cuts so that each slab would have the same load, if loads were spread evenly within each.
std::vector<double> equalised(const std::vector<double>& cuts, const std::vector<double>& loads) {
  const double each = std::accumulate(loads.begin(), loads.end(), 0.) / static_cast<double>(loads.size());
  std::vector<double> moved = cuts;
  std::size_t slab = 0;
  double below = 0;
  for (std::size_t cut = 1; cut < loads.size(); ++cut) {
    const double wanted = each * static_cast<double>(cut);
    while (slab + 1 < loads.size() && below + loads[slab] < wanted) below += loads[slab++];
    moved[cut] = mix(cuts[slab], cuts[slab + 1], clamped((wanted - below) / loads[slab], 0., 1.));
  }
  return moved;
}

}  // namespace

std::vector<Index> even_cuts(Range slices, Index slabs) {
  std::vector<Index> cuts{slices.first};
  for (Index slab = 0; slab < slabs; ++slab) cuts.push_back(even_share(slices, slabs, slab).end);
  return cuts;
}

std::vector<Index> balanced_cuts(const CostModel& model, const Schedule& schedule, Range slices,
                                 Index memory) {
  constexpr int kRounds = 16;
  constexpr double kWorthwhile = 0.99;
  constexpr double kFullest = 0.97;  // of the memory, since the estimate may be low
  const Index slabs = schedule.process_grid.slabs;
  std::vector<Index> best = even_cuts(slices, slabs);
  if (slabs == 1 || slabs >= slices.size()) return best;
  std::pair<double, double> best_score{INFINITY, INFINITY};  // memory beyond the limit, then time
  std::vector<Index> cuts = best;
  std::vector<double> positions(cuts.begin(), cuts.end());
  double target_seconds = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> seconds(slabs);
    std::vector<double> fullness(slabs);
    for (Index slab = 0; slab < slabs; ++slab) {
      const RankCost cost = model.cost(schedule, model.estimate(schedule, {cuts[slab], cuts[slab + 1]}));
      seconds[slab] = cost.times.forward + cost.times.back;
      fullness[slab] = static_cast<double>(cost.memory_bytes) / static_cast<double>(memory);
    }
    const std::pair score{greater(1., *std::max_element(fullness.begin(), fullness.end())),
                          *std::max_element(seconds.begin(), seconds.end())};
    if (score < std::pair(best_score.first, kWorthwhile * best_score.second)) {
      best = cuts;
      best_score = score;
    }
    if (score.second == 0 && score.first == 1) break;  // nothing is seen
    // A slab's load is its time or its memory, whichever is nearer its limit. The limit on time then moves
    // until all loads are 1.
    if (round == 0)
      target_seconds = std::accumulate(seconds.begin(), seconds.end(), 1e-9) / static_cast<double>(slabs);
    std::vector<double> loads(slabs);
    for (Index slab = 0; slab < slabs; ++slab)
      loads[slab] = greater(seconds[slab] / target_seconds, fullness[slab] / kFullest);
    target_seconds *=
        std::pow(std::accumulate(loads.begin(), loads.end(), 0.) / static_cast<double>(slabs), 1.5);
    positions = equalised(positions, loads);
    std::transform(positions.begin(), positions.end(), cuts.begin(),
                   [](double at) { return std::llround(at); });
  }
  return best;
}

Index slices_that_fit(const CostModel& model, const Schedule& schedule, Range slices, Index memory) {
  return last_that_holds(0, slices.size(), [&](Index count) {
    return model.memory_bytes(schedule, model.estimate(schedule, {slices.first, slices.first + count})) <=
           memory;
  });
}

}  // namespace strata
