#include "app/checkpoint_timer.hpp"
#include "app/checkpoints.hpp"
#include "app/commands.hpp"
#include "app/solver_choice.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

using Verdict = CheckpointTimer::Verdict;

/// |b - A x| / |b|, since the first misfit is that of x = 0.
double residual(const std::vector<double>& misfits, Index iteration) {
  return misfits.front() > 0 ? std::sqrt(misfits.at(iteration) / misfits.front()) : 0;
}

double finite(double misfit) {
  if (std::isfinite(misfit)) return misfit;  // the same on every rank
  throw AgreedError(
      "the iteration overflowed, and no volume is written. Check --values, and the scale of the data",
      ExitStatus::failure);
}

/// Solves block after block of slices; most jobs are one block.
class Reconstruction {
 public:
  Reconstruction(ScanToVolume& job, const SolverChoice& choice, CheckpointTimer& timer)
      : job_(job),
        session_(job.session()),
        choice_(choice),
        timer_(timer),
        checkpoints_(job),
        run_(checkpoints_.resume()) {}

  ExitStatus run() {
    const Index resumed_from = run_.iteration();
    const Index slices = job_.setup().grid.nz;
    const Index first_slice = run_.block.first;
    const Stopwatch watch;
    while (run_.block.first < slices) {
      if (run_.block.empty()) run_.block = job_.planner().block_from(run_.block.first);
      if (!solve_block()) {
        session_.report();
        return ExitStatus::stopped;
      }
      if (const Index done = run_.block.end; run_.block.size() < slices) {
        const double remaining =
            watch.seconds() * static_cast<double>(slices - done) / static_cast<double>(done - first_slice);
        session_.log().line("Slices",
                            fmt::format("{}/{}  {} remaining", done, slices, format_duration(remaining)));
      }
      run_.block.first = run_.block.end;
      run_.misfits.clear();
      earlier_iterations_ += choice_.iterations;
    }
    std::vector<double> residuals;
    while (count_of(residuals) < choice_.iterations)
      residuals.push_back(residual(run_.finished_misfits, count_of(residuals) + 1));
    job_.finish(fmt::format("1/{}", job_.setup().resolved.unit()), [&](hdf5::Writer& file) {
      file.write("/process/residual", residuals, {choice_.iterations});
      file.write("/process/resumed_from", resumed_from);
      file.set("/process", "seconds_per_iteration", session_.facts().seconds_per_iteration);
    });
    return ExitStatus::done;
  }

 private:
  /// False if the run stopped first.
  bool solve_block() {
    DistributedProblem problem(job_.planner(), run_.block);
    const Array measured = job_.load(problem);
    const LinearSystem system = problem.system();
    std::unique_ptr<Solver> solver;
    session_.world().agree([&] { solver = choice_.make(system); });
    const Index first = run_.iteration();
    solver->start(measured, first > 0);
    if (first > 0)
      session_.profile().measure(Phase::checkpoint, [&] { checkpoints_.restore(problem, solver->state()); });

    const Index iterations = choice_.iterations;
    const Grid& grid = job_.setup().grid;
    timer_.start(bytes_of<float>(count_of(solver->state().volumes) * problem.slices_to_write().size() *
                                 grid.ny * grid.nx));
    Progress progress(session_.log(), {first, iterations}, run_.block.size() == grid.nz);
    const double saving_before = session_.profile().seconds(Phase::checkpoint);
    const Stopwatch watch;
    while (run_.iteration() < iterations) {
      problem.links().take_bytes_sent();
      run_.misfits.push_back(finite(solver->iterate()));
      session_.facts().traffic_bytes = problem.links().take_bytes_sent();
      // An iteration's residual comes with the next one.
      if (const Index known = run_.iteration() - 1; known > first)
        progress.report(known, residual(run_.misfits, known));
      if (!heed_timer(problem, *solver)) return false;
    }
    run_.misfits.push_back(finite(solver->misfit()));
    const double saving = session_.profile().seconds(Phase::checkpoint) - saving_before;
    session_.facts().seconds_per_iteration +=
        (watch.seconds() - saving) / static_cast<double>(greater<Index>(iterations - first, 1));
    progress.report(iterations, residual(run_.misfits, iterations));
    run_.finished_misfits.resize(iterations + 1);
    for (Index i = 0; i <= iterations; ++i) run_.finished_misfits[i] += run_.misfits[i];
    job_.save(problem, solver->volume());
    return true;
  }

  /// False if the run is to stop.
  bool heed_timer(const DistributedProblem& problem, Solver& solver) {
    const Verdict verdict = timer_.after_iteration(session_.world(), earlier_iterations_ + run_.iteration());
    // With only the output left to write, stopping would save nothing.
    const bool ending = run_.iteration() == choice_.iterations && run_.block.end == job_.setup().grid.nz;
    const bool stops = verdict > Verdict::save;
    if (verdict == Verdict::go_on || (stops && ending)) return true;
    const Stopwatch watch;
    try {
      session_.profile().measure(Phase::checkpoint,
                                 [&] { checkpoints_.save(run_, problem, solver.state()); });
    } catch (const AgreedError& error) {
      const std::string message =
          fmt::format("no checkpoint could be written after iteration {}, and any earlier one is kept: {}",
                      run_.iteration(), error.what());
      if (stops) throw AgreedError(message, ExitStatus::failure);
      session_.log().warn(message);
    }
    timer_.saved(watch.seconds());
    if (!stops) return true;
    const char* cause = verdict == Verdict::stop_for_usr1   ? "on SIGUSR1"
                        : verdict == Verdict::stop_for_term ? "on SIGTERM"
                                                            : "before the wall time";
    session_.log().line(
        "Stopped",
        fmt::format("{}, after iteration {}. To continue from {}, run the same command with --resume", cause,
                    run_.iteration(), checkpoints_.path()));
    return false;
  }

  ScanToVolume& job_;
  Session& session_;
  const SolverChoice& choice_;
  CheckpointTimer& timer_;
  Checkpoints checkpoints_;
  RunState run_;
  Index earlier_iterations_ = 0;  ///< in the blocks that this run has finished
};

}  // namespace

ExitStatus run_recon(const Communicator& world, Options options) {
  SolverChoice choice;
  std::optional<CheckpointTimer> timer;
  world.agree([&] {
    timer.emplace(options);
    choice = choose_solver(options);
  });
  ScanToVolume job(world, std::move(options), choice.needs);
  return Reconstruction(job, choice, *timer).run();
}

}  // namespace strata
