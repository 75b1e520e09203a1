// Decides after each iteration whether the run writes a checkpoint, and whether it then stops. It goes by the
// count of iterations, the interval, the wall time and the signals that have arrived.
#pragma once

#include "core/profile.hpp"
#include "mpi/communicator.hpp"
#include "options/config.hpp"

namespace strata::internal {

class CheckpointTimer {
 public:
  /// If the ranks differ, the later one in this list holds for all.
  enum class Verdict { go_on, save, stop_for_wall_time, stop_for_term, stop_for_usr1 };

  /// Throws an InputError for bad values. The wall time counts from here.
  explicit CheckpointTimer(const CheckpointConfig& config);

  /// Call it when iterations begin. `state_bytes` is what this rank writes of a checkpoint.
  void start(Index state_bytes);

  /// Collective, and the same on every rank. `iterations` counts on through blocks and resumed runs.
  Verdict after_iteration(const Communicator& world, Index iterations);

  /// Collective. Whether a signal or the wall time forbids to begin another scan.
  bool stops_between_scans(const Communicator& world);

  /// Call it after each attempt to write a checkpoint, with the time that it took.
  void saved(double seconds);

 private:
  bool is_out_of_time() const;

  std::optional<Index> every_;
  std::optional<double> interval_;
  std::optional<double> wall_time_;
  Stopwatch since_start_;
  Stopwatch since_saved_;
  std::optional<Stopwatch> since_verdict_;
  double longest_step_ = 0;
  double saving_seconds_ = 0;
};

}  // namespace strata::internal
