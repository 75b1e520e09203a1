#include "pipeline/checkpoint_observer.hpp"

namespace strata::internal {

void CheckpointObserver::on_start(const SolveState& state) {
  timer_.start(bytes_of<float>(count_of(state.solver.state().volumes) * state.problem.own().slab.size() *
                               method_.problem.grid.extent().plane_size()));
}

bool CheckpointObserver::suspends(const SolveState& state) {
  using Verdict = CheckpointTimer::Verdict;
  const Session& session = state.problem.session();
  const Verdict verdict = timer_.after_iteration(session.world(), earlier_iterations_ + state.iteration);
  const bool stops = verdict > Verdict::save;
  // With only the output left to write, stopping would save nothing.
  const bool is_last =
      state.iteration == method_.iterations() && state.problem.slices().end == method_.problem.grid.nz;
  if (verdict == Verdict::go_on || (stops && is_last)) return false;
  save(state, stops);
  if (!stops) return false;
  const char* cause = verdict == Verdict::stop_for_usr1   ? "on SIGUSR1"
                      : verdict == Verdict::stop_for_term ? "on SIGTERM"
                                                          : "before the wall time";
  session.log().line(
      "Stopped",
      format_message("{}, after iteration {}. To continue from {}, run the same command with <<resume>>",
                     cause, state.iteration, checkpoints_.path()));
  return true;
}

void CheckpointObserver::save(const SolveState& state, bool is_stopping) {
  Session& session = state.problem.session();
  const Stopwatch watch;
  try {
    session.profile().measure(
        Phase::checkpoint, [&] { checkpoints_.save(history_.run(), state.problem, state.solver.state()); });
  } catch (const CollectiveError& error) {
    const std::string message =
        fmt::format("no checkpoint could be written after iteration {}, and any earlier one is kept: {}",
                    state.iteration, error.what());
    if (is_stopping) throw CollectiveError(message, ExitStatus::failure);
    session.log().warn(message);
  }
  timer_.saved(watch.seconds());
}

}  // namespace strata::internal
