#include "planning/stream_shape.hpp"

#include "planning/rounds.hpp"
#include "planning/slab_cuts.hpp"

namespace strata::internal {
namespace {

/// Keeps the fastest of the schedules that it has tried.
class Search {
 public:
  Search(const CostModel& model, const LocalExtent& local, Index memory)
      : model_(model), local_(local), memory_(memory) {}

  const std::optional<Schedule>& best() const { return best_; }

  /// Tries each way of dividing the memory between inputs and outputs, with the same division for all of
  /// `directions`.
  void try_divisions(Schedule schedule,
                     std::initializer_list<StreamShape::Direction StreamShape::*> directions) {
    for (const double input_share : {0.02, 0.04, 0.07, 0.1, 0.13, 0.16, 0.19, 0.23, 0.28}) {
      for (const Index outputs : {1, 2}) {
        for (const auto direction : directions)
          schedule.stream.*direction = {
              static_cast<Index>(input_share * static_cast<double>(memory_) / sizeof(float)), outputs};
        Index& slices = schedule.stream.forward.input_floats;
        slices = greater(slices, model_.slice_size());
        consider(schedule);
      }
    }
  }

 private:
  /// Gives the tiles all the memory that the rest of the schedule leaves, and keeps the schedule if it is the
  /// fastest so far.
  void consider(Schedule schedule) {
    const auto fits = [&](Index floats) {
      schedule.stream.floats = floats;
      return model_.memory_bytes(schedule, local_) <= memory_;
    };
    if (!fits(last_that_holds(0, memory_ / bytes_of<float>(1), fits))) return;
    const TileLimits tiles = model_.limits(schedule, local_);
    if (tiles.back.slices == 0 || (local_.views > 0 && (tiles.forward.rows == 0 || tiles.back.rows == 0)))
      return;
    if (const double seconds = model_.cost(schedule, local_).times.serial(); seconds < least_seconds_) {
      least_seconds_ = seconds;
      best_ = schedule;
    }
  }

  const CostModel& model_;
  const LocalExtent& local_;
  Index memory_;
  std::optional<Schedule> best_;
  double least_seconds_ = INFINITY;
};

}  // namespace

std::optional<Schedule> with_stream_shape(const CostModel& model, Schedule schedule, const LocalExtent& local,
                                          Index memory) {
  size_rounds_and_blocks(schedule, model, local, memory);
  schedule.stream.steps = model.kind().speed.steps;

  // For each size of batch, both directions first get the same division of the memory, and then each is
  // refined separately.
  Search search(model, local, memory);
  const Index stages = schedule.overlap.stages;
  for (Index batches = stages; batches < 2 * model.group_views(schedule.process_grid.view_groups);
       batches *= 2) {
    schedule.batching.batches = batches;
    // Small batches give the kernels too little work, so they are a last resort.
    if (search.best() && batches > stages && model.batch_views(schedule, local) < 32) break;
    Search alike(model, local, memory);
    for (Index forward_batches = batches / stages; forward_batches >= 1; forward_batches /= 2) {
      schedule.stream.forward_batches = forward_batches;
      alike.try_divisions(schedule, {&StreamShape::forward, &StreamShape::back});
    }
    if (!alike.best()) continue;
    alike.try_divisions(*alike.best(), {&StreamShape::back});
    search.try_divisions(*alike.best(), {&StreamShape::forward});
  }
  return search.best();
}

}  // namespace strata::internal
