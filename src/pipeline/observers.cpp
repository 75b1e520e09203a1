#include "pipeline/observers.hpp"

#include "core/text.hpp"

namespace strata::internal {
namespace {

/// The first of `misfits` is that of x = 0, which is |b|^2.
double relative_residual(const std::vector<double>& misfits, Index iteration) {
  return misfits.front() > 0 ? std::sqrt(misfits.at(iteration) / misfits.front()) : 0;
}

/// A misfit is the same on every rank, so all of them throw together.
double finite(double misfit) {
  if (std::isfinite(misfit)) return misfit;
  throw CollectiveError(
      format_message(
          "the iteration overflowed, and no volume is written. Check <<values>>, and the scale of the data"),
      ExitStatus::failure);
}

}  // namespace

void ResidualHistory::on_start(const SolveState& state) {
  run_.block = state.problem.slices();
  if (state.first_iteration > 0) return;
  run_.misfits.clear();
  misfit_of_zero_ = state.solver.misfit_of_zero();
}

void ResidualHistory::on_iteration(const SolveState& state) {
  const double misfit = finite(state.misfit);
  run_.misfits.push_back(run_.misfits.empty() ? misfit_of_zero_ : misfit);
}

void ResidualHistory::on_end(const SolveState& state) {
  run_.misfits.push_back(finite(state.solver.misfit()));
  run_.finished_misfits.resize(run_.misfits.size());
  for (std::size_t i = 0; i < run_.misfits.size(); ++i) run_.finished_misfits[i] += run_.misfits[i];
}

double ResidualHistory::residual(Index iteration) const { return relative_residual(run_.misfits, iteration); }

std::vector<double> ResidualHistory::residuals() const {
  std::vector<double> residuals;
  for (Index iteration = 1; iteration < count_of(run_.finished_misfits); ++iteration)
    residuals.push_back(relative_residual(run_.finished_misfits, iteration));
  return residuals;
}

const char* UserLimits::reason_to_end(const SolveState& state) {
  if (tolerance_ && state.iteration > 1 && history_.residual(state.iteration - 1) <= *tolerance_)
    return "within the tolerance";
  const auto done = static_cast<double>(state.iteration - state.first_iteration);
  if (!time_limit_ || done == 0) return nullptr;
  const double seconds_each = state.problem.session().world().max(since_start_.seconds()) / done;
  return seconds_each * (done + 1) > *time_limit_ ? "at the time limit" : nullptr;
}

void IterationTimer::on_start(const SolveState& state) {
  state.problem.take_bytes_sent();
  checkpoint_seconds_at_start_ = state.problem.session().profile().seconds(Phase::checkpoint);
  since_start_ = {};
}

void IterationTimer::on_iteration(const SolveState& state) {
  state.problem.session().statistics().traffic_bytes = state.problem.take_bytes_sent();
}

void IterationTimer::on_end(const SolveState& state) {
  Session& session = state.problem.session();
  const double saving = session.profile().seconds(Phase::checkpoint) - checkpoint_seconds_at_start_;
  const auto iterations = greater<Index>(state.iteration - state.first_iteration, 1);
  session.statistics().seconds_per_iteration +=
      (since_start_.seconds() - saving) / static_cast<double>(iterations);
  seconds_solving_ += state.since_setup.seconds();
}

void ProgressLog::on_start(const SolveState& state) {
  const Log& log = state.problem.session().log();
  if (const std::string findings = state.solver.findings(); !findings.empty()) log.line("Found", findings);
  progress_.emplace(method_.is_iterative() ? log : Log(), Range{state.first_iteration, method_.iterations()},
                    state.problem.slices().size() == method_.problem.grid.nz);
}

void ProgressLog::on_iteration(const SolveState& state) {
  if (const Index known = state.iteration - 1; known > state.first_iteration)
    progress_.value().report(known, history_.residual(known));
}

void ProgressLog::on_end(const SolveState& state) {
  progress_.value().end_at(state.iteration, history_.residual(state.iteration));
  if (state.early_end == nullptr) return;
  state.problem.session().log().line(
      "Ended", fmt::format("after {}, {}", counted(state.iteration, "iteration"), state.early_end));
}

}  // namespace strata::internal
