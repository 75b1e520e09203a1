#include "planning/stream_shape.hpp"

#include <limits>

#include "planning/slab_cuts.hpp"

namespace strata {
namespace {

bool has_room(const TileLimits& tiles, const Holding& holding) {
  return tiles.back.slices > 0 &&
         (holding.views == 0 || (tiles.forward.slices > 0 && tiles.forward.rows > 0 && tiles.back.rows > 0));
}

/// Gives the outputs what the rest leaves.
bool fill_memory(const CostModel& model, Schedule& schedule, const Holding& holding, Index memory) {
  const auto fits = [&](Index floats) {
    schedule.stream.output_floats = floats;
    return model.memory_bytes(schedule, holding) <= memory;
  };
  return fits(last_that_holds(0, memory / bytes_of<float>(schedule.stream.outputs), fits)) &&
         has_room(model.limits(schedule, holding), holding);
}

}  // namespace

std::optional<Schedule> with_stream_shape(const CostModel& model, Schedule schedule, const Holding& holding,
                                          Index memory) {
  constexpr Index kLargestPiece = Index{1} << 22;
  const Index floats = memory / bytes_of<float>(1);
  const Extent scan = model.scan_extent(holding);
  const Index longest_row = greater(scan.columns, model.limits(schedule, holding).grid.nx);
  schedule.store.operands = model.needs().operands;
  schedule.store.piece_floats = greater(longest_row, lesser(floats / 128, kLargestPiece));
  schedule.round_views = greater<Index>(1, floats / 24 / greater<Index>(scan.plane_size(), 1));
  schedule.batching.as_taken = model.workload().climbs();
  schedule.stream.level_step = schedule.level_step;

  std::optional<Schedule> best;
  double least_seconds = INFINITY;
  const auto consider = [&] {
    if (!fill_memory(model, schedule, holding, memory)) return;
    if (const double seconds = model.cost(schedule, holding).times.serial(); seconds < least_seconds) {
      least_seconds = seconds;
      best = schedule;
    }
  };
  const Index all_views =
      model.batch_views(schedule, {holding.slab, holding.rows, std::numeric_limits<Index>::max(), {}});
  for (const double input_share : {0.03, 0.07, 0.11, 0.15, 0.19, 0.23, 0.28}) {
    schedule.stream.input_floats =
        greater(model.slice_size(), static_cast<Index>(input_share * static_cast<double>(floats)));
    for (Index batches = 1; batches < 2 * all_views; batches *= 2) {
      schedule.batching.batches = batches;
      // Small batches starve the kernels, so they are a last resort.
      if (best && model.batch_views(schedule, holding) < 32) break;
      for (Index forward_batches = batches; forward_batches >= 1; forward_batches /= 2) {
        schedule.stream.forward_batches = forward_batches;
        for (const Index outputs : {1, 2}) {
          schedule.stream.outputs = outputs;
          consider();
        }
      }
    }
  }
  return best;
}

}  // namespace strata
