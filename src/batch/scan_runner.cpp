#include "batch/scan_runner.hpp"

#include "core/text.hpp"
#include "output/output_format.hpp"
#include "pipeline/finished_run.hpp"
#include "pipeline/reconstruction.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

FrontEnd with_log(FrontEnd front_end, Log log) {
  front_end.log = std::move(log);
  return front_end;
}

}  // namespace

ScanRunner::ScanRunner(const Communicator& group, const Config& batch, FrontEnd front_end, ReportError report,
                       bool shows_steps)
    : log_(front_end.log),
      report_(report),
      shows_steps_(shows_steps),
      warns_of_clipping_(batch.batch.share_window && !batch.output.window),
      session_(group, batch.run,
               with_log(std::move(front_end), log_.watched(
                                                  [this](const std::string& warning) {
                                                    outcome_.warnings.push_back(warning);
                                                    log_.warn(outcome_.name + ": " + warning);
                                                  },
                                                  shows_steps))),
      plans_(session_) {}

void ScanRunner::reconstruct(const Member& member, const Config& request, CheckpointTimer& timer) {
  const Communicator& group = session_.world();
  Diagnostics diagnostics;
  Config settings;
  group.collective_try([&] {
    if (!member.error.empty()) throw InputError("{}", member.error);
    settings = with_checked_solver(request, diagnostics);
  });
  RunOutputs outputs(session_, request, ResultKind::resumable_volume);
  if (member.is_finished) return make_missing_picture(outputs);
  group.on_rank_zero([&] {
    std::error_code reported_later;
    std::filesystem::create_directories(folder_of(output_path(request.output)), reported_later);
  });
  VolumeFile file(outputs, member.digest);
  outcome_.status = reconstruct_resumably(session_, plans_, settings, diagnostics, file, timer);
  if (!file.settings()) return;
  outcome_.center = file.settings()->geometry.orbit.center;
  outcome_.detector_roll = file.settings()->geometry.orbit.detector_roll;
  if (request.output.bits.value_or(32) == 32) return;
  outcome_.window = file.exported().window();
  const auto [low, high] = *outcome_.window;
  const auto [least, greatest] = file.exported().extremes();
  // Noise alone takes the extremes a little beyond those of another scan.
  constexpr double kSlight = 0.1;
  if (warns_of_clipping_ && greater(low - least, greatest - high) > kSlight * (high - low)) {
    session_.log().warn(format_message(
        "its values run from {:g} to {:g}, and are clipped to the shared window from {:g} to {:g}. Give a "
        "wider <<window>>",
        least, greatest, low, high));
  }
}

Outcome ScanRunner::run(const Member& member, const Config& request, CheckpointTimer& timer) {
  const bool is_leader = session_.world().rank() == 0;
  const Stopwatch watch;
  outcome_ = {};
  outcome_.index = member.index;
  outcome_.name = member.name;
  outcome_.scan = member.path;
  outcome_.output = member.output;
  outcome_.is_from_earlier_run = member.is_finished;
  session_.begin_next_scan();
  if (is_leader && shows_steps_ && !member.is_finished)
    log_.line("Batch", fmt::format("scan {}, {}", member.index, member.name));
  const auto fail = [&](const std::string& message, ExitStatus status) {
    plans_.clear();
    outcome_.status = status;
    outcome_.error = log_.spelled(message);
    if (is_leader) report_(member.name + ": " + message);
  };
  try {
    reconstruct(member, request, timer);
  } catch (const CollectiveError& error) {
    fail(error.what(), error.status());
  } catch (const std::exception& error) {
    if (session_.world().size() > 1) throw;
    fail(error.what(), exit_status_of(error));
  }
  if (member.is_finished) return outcome_;
  outcome_.seconds = watch.seconds();
  if (is_leader && !shows_steps_ && outcome_.status == ExitStatus::done)
    log_.line("Wrote", fmt::format("{}, in {}", member.output, format_duration(watch.seconds())));
  return outcome_;
}

}  // namespace strata::internal
