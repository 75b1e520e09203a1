// When a run writes a checkpoint, and when it stops.
#pragma once

#include "app/options.hpp"
#include "core/profile.hpp"
#include "mpi/communicator.hpp"

namespace strata {

/// Whether the user asked for checkpoints. Without that, only SIGUSR1 makes one.
bool wants_checkpoints(const Options& options);

class CheckpointTimer {
 public:
  /// In order of precedence.
  enum class Verdict { go_on, save, stop_for_wall_time, stop_for_term, stop_for_usr1 };

  /// It checks the options. The wall time counts from here.
  explicit CheckpointTimer(const Options& options);

  /// Call it when iterations begin. `state_bytes` is what this rank writes of a checkpoint.
  void start(Index state_bytes);

  /// Collective, and the same on every rank. `iterations` counts on through blocks and resumed runs.
  Verdict after_iteration(const Communicator& world, Index iterations);

  void saved(double seconds);

 private:
  std::optional<Index> every_;
  std::optional<double> interval_;
  std::optional<double> wall_time_;
  Stopwatch since_start_;
  Stopwatch since_saved_;
  std::optional<Stopwatch> since_verdict_;
  double longest_step_ = 0;
  double saving_seconds_ = 0;
};

}  // namespace strata
