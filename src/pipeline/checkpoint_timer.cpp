#include "pipeline/checkpoint_timer.hpp"

#include <csignal>

#include "core/signals.hpp"

namespace strata::internal {

CheckpointTimer::CheckpointTimer(const CheckpointConfig& config)
    : every_(config.every), interval_(seconds_in(config.interval)), wall_time_(seconds_in(config.wall_time)) {
  constexpr double kDefaultInterval = 1800;  // seconds
  if (every_ == 0) throw InputError("<<checkpoint-every>> is 0. Give 1 or more iterations, or leave it out");
  if (config.is_wanted() && !every_ && !interval_) interval_ = kDefaultInterval;
}

void CheckpointTimer::start(Index state_bytes) {
  // Until a checkpoint has been timed, it is assumed to go to a slow disk. The clock runs on from one block
  // to the next, so that the longest step includes the writing and reading between blocks.
  constexpr double kBytesPerSecond = 100e6;
  if (since_verdict_) return;
  since_verdict_.emplace();
  saving_seconds_ = static_cast<double>(state_bytes) / kBytesPerSecond;
}

bool CheckpointTimer::is_out_of_time() const {
  constexpr double kCaution = 1.5;
  constexpr double kSecondsToEnd = 1;
  return wall_time_ &&
         since_start_.seconds() + kCaution * (longest_step_ + saving_seconds_) + kSecondsToEnd >= *wall_time_;
}

bool CheckpointTimer::stops_between_scans(const Communicator& world) {
  if (since_verdict_) since_verdict_.emplace();  // a wait for the next scan is no step
  return !world.all(stop_signal() == 0 && !is_out_of_time());
}

CheckpointTimer::Verdict CheckpointTimer::after_iteration(const Communicator& world, Index iterations) {
  longest_step_ = greater(longest_step_, since_verdict_.value().seconds());
  since_verdict_.emplace();
  Verdict own = Verdict::go_on;
  if ((every_ && iterations % *every_ == 0) || (interval_ && since_saved_.seconds() >= *interval_))
    own = Verdict::save;
  if (is_out_of_time()) own = Verdict::stop_for_wall_time;
  if (const int number = stop_signal())
    own = number == SIGTERM ? Verdict::stop_for_term : Verdict::stop_for_usr1;
  return static_cast<Verdict>(world.max(static_cast<Index>(own)));
}

void CheckpointTimer::saved(double seconds) {
  saving_seconds_ = greater(saving_seconds_, seconds);
  since_saved_ = {};
  since_verdict_.emplace();
}

}  // namespace strata::internal
