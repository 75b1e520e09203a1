#include "pipeline/reconstruction.hpp"

#include "core/text.hpp"
#include "pipeline/callback_observer.hpp"
#include "pipeline/checkpoint_observer.hpp"
#include "pipeline/finished_run.hpp"
#include "pipeline/run_report.hpp"
#include "pipeline/start_volume.hpp"

namespace strata::internal {
namespace {

/// A time limit would stop another machine at another iteration. So the stored settings give the iterations
/// that were done in its place, unless coarse levels take their own count from the same setting.
Config repeatable(Config settings, Index iterations_done) {
  if (SolverConfig& solver = settings.solver; solver.time_limit && !solver.coarse_levels) {
    solver.time_limit.reset();
    solver.iterations = iterations_done;
  }
  return settings;
}

/// What a checkpoint decides before the scan is opened.
struct ResumeFacts {
  // What an earlier release did not do must not be done when one of its checkpoints is resumed.
  bool adds_no_slices = false;
  bool mends_nothing = false;
  std::string alignment{};
  bool exists = false;
};

/// Collective.
ResumeFacts facts_of_checkpoint(const Communicator& world, const Config& settings,
                                const RunOutputs& outputs) {
  if (!settings.checkpoint.resume) return {};
  CheckpointRecord record;
  world.on_rank_zero([&] {
    const std::filesystem::path& path = outputs.checkpoint.value().path;
    std::error_code absent;
    try {
      if (std::filesystem::is_regular_file(path, absent)) record = read_checkpoint_record(path);
    } catch (const InputError&) {
      record = {};  // the damage is reported when the run resumes
    }
  });
  const RunIdentity& stored = record.identity;
  // A checkpoint without added slices has the grid's size among its settings.
  return {!world.all(!stored.contains("size")), !world.all(stored.empty() || !predates_self_check(stored)),
          world.broadcast(record.alignment), !world.all(stored.empty())};
}

class Reconstruction {
 public:
  Reconstruction(Session& session, PlanCache& plans, const Config& settings, Diagnostics diagnostics,
                 VolumeTarget& target, bool may_add_slices)
      : job_(
            session, plans, settings, UnknownAxis::find, std::move(diagnostics), target,
            [this](const Config& resolved, const Setup& setup, Diagnostics& more) {
              warn_of_short_arc(setup.resolved, more);
              Method method = choose_method(resolved, setup, more);
              start_.emplace(method, setup, resolved.run);
              return method;
            },
            may_add_slices ? TallObject::add_slices : TallObject::warn) {}

  ScanToVolume& job() { return job_; }
  const std::optional<StoredVolume>& given_start() const { return start_.value().given(); }

  /// Solves from where `history` stands, and completes the volume. Returns the settings that were stored with
  /// it, or nothing if the solve was suspended. A run without checkpoints gives null for the last two.
  std::optional<Config> run(ResidualHistory& history, Checkpoints* checkpoints, SolveObserver* saver) {
    const Method& method = job_.method();
    const ResumePoint from{history.run().block, history.run().iteration()};
    IterationTimer timer;
    ProgressLog progress(method, history);
    ConvergenceRule convergence;
    UserLimits limits(method.settings, history);
    CallbackObserver callback(job_, history);
    Observers observers{&history, &timer, &progress, &callback, &convergence, &limits};
    if (saver != nullptr) observers.push_back(saver);
    if (!solve(job_.plan(), method, steps_from(from, checkpoints), observers, from)) return std::nullopt;

    const std::vector<double> residuals = method.is_iterative() ? history.residuals() : std::vector<double>();
    Config settings = repeatable(job_.settings(), count_of(residuals));
    job_.finish(settings, fmt::format("1/{}", job_.setup().resolved.unit()), [&](hdf5::Writer& file) {
      file.write("/process/residual", residuals, {count_of(residuals)});
      file.write("/process/resumed_from", from.iteration);
      file.set("/process", "seconds_per_iteration", job_.session().statistics().seconds_per_iteration);
      file.set("/process", "seconds_solving", seconds_starting_ + timer.seconds_solving());
    });
    return settings;
  }

 private:
  SolveSteps steps_from(ResumePoint from, Checkpoints* checkpoints) {
    SolveSteps steps = job_.steps();
    steps.before_block = [this](Index first_iteration) {
      if (first_iteration == 0) seconds_starting_ += start_.value().prepare(job_);
    };
    steps.initialize = [this, checkpoints](const DistributedProblem& problem, Solver& solver,
                                           Index first_iteration) {
      if (first_iteration == 0) return start_.value().fill(problem, solver);
      job_.session().profile().measure(Phase::checkpoint,
                                       [&] { checkpoints->restore(problem, solver.state()); });
      return Start::checkpoint;
    };
    steps.deliver = [this, deliver = steps.deliver, first = from.block.first, watch = Stopwatch()](
                        const DistributedProblem& problem, const Array& volume) {
      deliver(problem, volume);
      log_finished_block(problem.slices(), first, watch.seconds());
    };
    return steps;
  }

  /// This run began at the slice `first`, and has taken `seconds`.
  void log_finished_block(Range block, Index first, double seconds) const {
    const Index slices = job_.method().problem.grid.nz;
    if (block.size() == slices) return;
    const double remaining =
        seconds * static_cast<double>(slices - block.end) / static_cast<double>(block.end - first);
    job_.session().log().progress(
        "Slices", fmt::format("{}/{}  {} remaining", block.end, slices, format_duration(remaining)));
  }

  std::optional<StartVolume> start_;  ///< it is set while `job_` is made, and so is declared first
  ScanToVolume job_;
  double seconds_starting_ = 0;
};

ExitStatus run_with_checkpoints(Reconstruction& reconstruction, VolumeFile& file, CheckpointTimer& timer,
                                bool may_resume) {
  ScanToVolume& job = reconstruction.job();
  if (is_finished_already(job, file.outputs(), reconstruction.given_start())) return ExitStatus::done;
  job.begin(may_resume);
  Checkpoints checkpoints(job, file, [&] {
    RunIdentity identity = identity_of(job, reconstruction.given_start());
    file.set_run(digest_of(identity, job.settings()));
    return identity;
  });
  ResidualHistory history(checkpoints.resume());
  CheckpointObserver saver(checkpoints, timer, job.method(), history);
  const bool is_done = reconstruction.run(history, &checkpoints, &saver).has_value();
  file.outputs().report();
  if (is_done && file.outputs().page)
    write_report(job, file, job.method().is_iterative() ? history.residuals() : std::vector<double>());
  return is_done ? ExitStatus::done : ExitStatus::stopped;
}

}  // namespace

Config reconstruct(Session& session, PlanCache& plans, const Config& settings, const Diagnostics& diagnostics,
                   VolumeTarget& target) {
  return restarting_on_late_findings(settings, [&](const Config& request) {
    Reconstruction reconstruction(session, plans, request, diagnostics, target, !request.grid.size);
    reconstruction.job().begin();
    ResidualHistory history({});
    Config resolved = reconstruction.run(history, nullptr, nullptr).value();
    session.report();
    return resolved;
  });
}

ExitStatus reconstruct_resumably(Session& session, PlanCache& plans, const Config& settings,
                                 const Diagnostics& diagnostics, VolumeFile& file, CheckpointTimer& timer) {
  const ResumeFacts facts = facts_of_checkpoint(session.world(), settings, file.outputs());
  Config limited = settings;
  limited.align.resumed = facts.alignment;
  if (facts.mends_nothing && !settings.scan.self_check) limited.scan.self_check = SelfCheck::warn;
  return restarting_on_late_findings(limited, [&](const Config& request) {
    Reconstruction reconstruction(session, plans, request, diagnostics, file,
                                  !request.grid.size && !facts.adds_no_slices);
    return run_with_checkpoints(reconstruction, file, timer, facts.exists);
  });
}

}  // namespace strata::internal
