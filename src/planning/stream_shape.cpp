#include "planning/stream_shape.hpp"

#include <limits>

#include "planning/slab_cuts.hpp"

namespace strata {
namespace {

/// Keeps the fastest of the schedules that it is shown.
class Search {
 public:
  Search(const CostModel& model, const Holding& holding, Index memory)
      : model_(model), holding_(holding), memory_(memory) {}

  const std::optional<Schedule>& best() const { return best_; }

  /// With each way for `directions` to divide the memory.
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
  /// The tiles get what the rest leaves.
  void consider(Schedule schedule) {
    const auto fits = [&](Index floats) {
      schedule.stream.floats = floats;
      return model_.memory_bytes(schedule, holding_) <= memory_;
    };
    if (!fits(last_that_holds(0, memory_ / bytes_of<float>(1), fits))) return;
    const TileLimits tiles = model_.limits(schedule, holding_);
    if (tiles.back.slices == 0 || (holding_.views > 0 && (tiles.forward.rows == 0 || tiles.back.rows == 0)))
      return;
    if (const double seconds = model_.cost(schedule, holding_).times.serial(); seconds < least_seconds_) {
      least_seconds_ = seconds;
      best_ = schedule;
    }
  }

  const CostModel& model_;
  const Holding& holding_;
  Index memory_;
  std::optional<Schedule> best_;
  double least_seconds_ = INFINITY;
};

}  // namespace

std::optional<Schedule> with_stream_shape(const CostModel& model, Schedule schedule, const Holding& holding,
                                          Index memory) {
  constexpr Index kSmallPiece = Index{1} << 14;
  constexpr Index kLargestPiece = Index{1} << 22;
  const Index floats = memory / bytes_of<float>(1);
  const Extent scan = model.scan_extent(holding);
  const Index longest_row = greater(scan.columns, model.limits(schedule, holding).grid.nx);
  schedule.store.operands = model.needs().operands;
  schedule.store.piece_floats =
      greater(longest_row, clamped(floats / 128, lesser(floats / 32, kSmallPiece), kLargestPiece));
  schedule.round_views = greater<Index>(1, floats / 24 / greater<Index>(scan.plane_size(), 1));
  schedule.batching.as_taken = model.workload().climbs();
  schedule.stream.steps = model.kind().speed.steps;

  // For each size of batch, the directions are first given one division, and then each its own.
  Search search(model, holding, memory);
  const Index all_views =
      model.batch_views(schedule, {holding.slab, holding.rows, std::numeric_limits<Index>::max(), {}});
  for (Index batches = 1; batches < 2 * all_views; batches *= 2) {
    schedule.batching.batches = batches;
    // Small batches starve the kernels, so they are a last resort.
    if (search.best() && batches > 1 && model.batch_views(schedule, holding) < 32) break;
    Search alike(model, holding, memory);
    for (Index forward_batches = batches; forward_batches >= 1; forward_batches /= 2) {
      schedule.stream.forward_batches = forward_batches;
      alike.try_divisions(schedule, {&StreamShape::forward, &StreamShape::back});
    }
    if (!alike.best()) continue;
    alike.try_divisions(*alike.best(), {&StreamShape::back});
    search.try_divisions(*alike.best(), {&StreamShape::forward});
  }
  return search.best();
}

}  // namespace strata
