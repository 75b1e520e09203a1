#include "planning/timeline.hpp"

#include <algorithm>

namespace strata::internal {

Times slowest_of(std::span<const Times> ranks) {
  Times slowest;
  for (const Times& rank : ranks) {
    slowest = {greater(slowest.forward, rank.forward), greater(slowest.back, rank.back),
               greater(slowest.rows, rank.rows), greater(slowest.merge, rank.merge),
               greater(slowest.saved_in_last_part, rank.saved_in_last_part)};
  }
  return slowest;
}

double overlapped_seconds(std::span<const Times> ranks, const Overlap& overlap,
                          std::span<const Directions> calls) {
  const Times slowest = slowest_of(ranks);
  const auto stages = static_cast<double>(overlap.stages);
  const double directions = calls.size() == 1 && calls.front() != Directions::both ? 1 : 2;
  double seconds = 0;
  for (const Directions call : calls) {
    std::vector<double> main_threads(ranks.size());
    double worker = 0;
    std::vector<double> worker_after_task;
    for (const Task& task : ordered_tasks(overlap, call)) {
      const double parts = task.part ? static_cast<double>(overlap.parts) : 1;
      if (task.is_exchange()) {
        double both_ways = task.part ? slowest.merge / parts : slowest.rows / stages;
        if (parts > 1)
          both_ways += slowest.saved_in_last_part * (task.part == overlap.parts - 1 ? -1 : 1 / (parts - 1));
        worker = greater(worker, std::ranges::max(main_threads)) + both_ways / directions;
      }
      for (std::size_t rank = 0; !task.is_exchange() && rank < ranks.size(); ++rank) {
        main_threads[rank] =
            greater(main_threads[rank], task.after ? worker_after_task[*task.after] : 0) +
            (task.kind == Task::forward ? ranks[rank].forward : ranks[rank].back) / stages / parts;
      }
      worker_after_task.push_back(worker);
    }
    seconds += greater(worker, std::ranges::max(main_threads));
  }
  return seconds;
}

}  // namespace strata::internal
