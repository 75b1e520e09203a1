#include "batch/batch.hpp"

#include <algorithm>
#include <thread>

#include "batch/rank_groups.hpp"
#include "batch/roster.hpp"
#include "batch/scan_runner.hpp"
#include "batch/series_file.hpp"
#include "batch/watched_folder.hpp"
#include "core/host.hpp"
#include "core/signals.hpp"
#include "core/text.hpp"
#include "formats/views/read_ahead.hpp"
#include "output/output_format.hpp"
#include "output/run_outputs.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

std::filesystem::path summary_stem(const Config& request) {
  if (request.batch.summary) return *request.batch.summary;
  return request.batch.as_4d ? output_stem(request.output) += ".summary"
                             : fixed_folder_of(request.output.path.value()) / "strata-summary";
}

bool has_reports(const Config& request) { return request.wants_report() && !request.batch.as_4d; }

struct RankGroup {
  RankGroup(const Communicator& world, Index number) : ranks(world.split(number)) {}

  Communicator ranks;
};

class Batch {
 public:
  Batch(const Communicator& world, const Config& request, const ScanLister& lister, const FrontEnd& front_end,
        ReportError report)
      : world_(world),
        request_(request),
        lister_(lister),
        front_end_(front_end),
        log_(world.rank() == 0 ? front_end.log : Log()),
        report_(report),
        roster_(request, lister),
        summary_(summary_stem(request), has_reports(request)) {}

  ExitStatus run() {
    std::vector<Member> members = open();
    if (request_.batch.as_4d && is_series_finished(members)) return ExitStatus::done;
    form_groups(members);
    world_.on_rank_zero([&] {
      std::error_code reported_next;
      std::filesystem::create_directories(folder_of(summary_.path("")), reported_next);
      summary_.claim();
      earlier_ = summary_.load();
    });
    earlier_ = outcomes_in(world_.broadcast(lines_of(earlier_)));
    if (request_.checkpoint.is_wanted()) stop_in_order_on_term();
    request_.batch.watch ? watch() : run_round(members);
    print_table(log_, outcomes_);
    const ExitStatus status = conclude(count_of(members));
    if (status == ExitStatus::done && request_.batch.as_4d) join(members);
    return status;
  }

 private:
  /// The options are checked once, so that a fault of theirs is not reported for every scan.
  std::vector<Member> open() {
    std::vector<Member> members;
    world_.collective_try([&] {
      Diagnostics repeated;
      with_checked_solver(request_, repeated);
      timer_.emplace(request_.checkpoint);
      idle_limit_ = seconds_in(request_.batch.idle_limit).value_or(INFINITY);
    });
    // Rank 0 may have thousands of files to open.
    set_peer_deadline(INFINITY);
    world_.on_rank_zero([&] {
      if (request_.batch.watch) {
        folder_.emplace(request_);
      } else {
        members = roster_.named();
      }
    });
    return shared(members);
  }

  std::vector<Member> shared(const std::vector<Member>& members) const {
    return unpacked(world_.broadcast(packed(members)));
  }

  bool is_series_finished(const std::vector<Member>& members) const {
    const std::string& path = request_.output.path.value();
    bool is_finished = false;
    world_.on_rank_zero([&] {
      is_finished = request_.checkpoint.resume && lister_.digest_in(path) == series_digest(request_, members);
      if (!is_finished && identity_of(path) && !request_.output.overwrite) refuse_existing({path});
    });
    if (is_finished) log_.line("Finished", path + " is this series, so nothing is left to do");
    return !world_.all(!is_finished);
  }

  void form_groups(const std::vector<Member>& members) {
    runner_.emplace(world_, request_, front_end_, report_, true);
    Session& all = runner_->session();
    group_size_ = ranks_per_scan(all, request_, members);
    if (groups() == 1) return;
    all.describe_backend();
    log_.line("Ranks", fmt::format("{}: {} at a time, each on {}", world_.size(), counted(groups(), "scan"),
                                   counted(group_size_, "rank")));
    FrontEnd part = front_end_;
    part.device = all.device();
    part.sharers = all.sharers();
    runner_.reset();
    group_.emplace(world_, own_group());
    // A group that cannot start must not leave the others waiting for it at the end.
    world_.collective_try([&] { runner_.emplace(group_->ranks, request_, part, report_, false); });
  }

  Index groups() const { return world_.size() / group_size_; }
  Index own_group() const { return world_.rank() / group_size_; }

  void watch() {
    constexpr std::chrono::milliseconds kPause{250};
    log_.line("Watching", request_.batch.watch.value());
    for (bool is_idle = false; !is_idle && !is_stopped_;) {
      std::vector<Member> members;
      set_peer_deadline(INFINITY);
      world_.on_rank_zero([&] { members = roster_.arrived(folder_.value().poll()); });
      members = shared(members);
      members.empty() ? std::this_thread::sleep_for(kPause) : run_round(members);
      is_idle = members.empty() && !world_.all(!folder_ || folder_->idle_seconds() < idle_limit_);
      is_stopped_ = is_stopped_ || timer_.value().stops_between_scans(world_);
    }
  }

  bool awaits_shared_values() const {
    const BatchConfig& batch = request_.batch;
    return !first_ && (batch.share_center || (batch.share_window && !batch.as_4d));
  }

  /// Scans go one at a time until one has given the values that all share.
  void run_round(std::span<Member> members) {
    while (!members.empty() && !is_stopped_) {
      const std::size_t count = awaits_shared_values() ? 1 : members.size();
      const std::vector<Outcome> round = gathered(run_own_share(members.first(count)));
      merge(outcomes_, round);
      if (awaits_shared_values() && !round.empty() && round.front().status == ExitStatus::done)
        first_ = round.front();
      members = members.subspan(count);
    }
    try {
      if (world_.rank() == 0) summary_.save(outcomes_);
    } catch (const std::runtime_error& error) {
      log_.warn(error.what());
    }
  }

  /// The outcome of a finished member, as the run that made its volume recorded it.
  const Outcome* earlier_outcome(const Member& member) const {
    const auto found = std::ranges::find_if(earlier_, [&](const Outcome& outcome) {
      return outcome.status == ExitStatus::done && outcome.seconds && outcome.name == member.name &&
             outcome.output == shown_output(member);
    });
    return found == earlier_.end() ? nullptr : &*found;
  }

  std::string shown_output(const Member& member) const {
    return request_.batch.as_4d ? request_.output.path.value() : member.output;
  }

  Config request_for(const Member& member) const {
    Config request = request_of(request_, member);
    if (first_ && request_.batch.share_center && first_->center) {
      request.geometry.searches_axis = false;
      request.geometry.orbit.center = first_->center;
      request.geometry.orbit.detector_roll = first_->detector_roll;
    }
    if (first_ && request_.batch.share_window && first_->window &&
        first_->window->at(0) < first_->window->at(1))
      request.output.window = first_->window;
    if (request_.batch.warm_start && latest_volume_) {
      request.solver.start = {ImageSource{*latest_volume_}};
      request.solver.coarse_levels.reset();
    }
    return request;
  }

  std::vector<Outcome> run_own_share(std::span<Member> members) {
    Session& session = runner_.value().session();
    // A finished scan costs nothing, so those that are left are dealt out on their own.
    std::vector<Member*> own;
    Index turn = 0;
    for (Member& member : members) {
      if (member.is_finished && awaits_shared_values() && earlier_outcome(member) == nullptr) {
        member.is_finished = false;
        member.replaces_own_output = true;
      }
      if ((member.is_finished || !member.error.empty() ? 0 : turn++ % groups()) == own_group())
        own.push_back(&member);
    }
    std::vector<Outcome> outcomes;
    for (auto next = own.begin(); next != own.end() && !is_stopped_;) {
      const Member& member = **next++;
      is_stopped_ = !member.is_finished && timer_.value().stops_between_scans(session.world());
      if (is_stopped_) break;
      std::jthread reading;
      if (next != own.end() && !(*next)->is_finished && session.node().rank() == 0)
        reading = read_ahead({(*next)->inputs.begin(), (*next)->inputs.end()},
                             host_memory_available() / 4 / groups());
      Outcome outcome = runner_->run(member, request_for(member), *timer_);
      outcome.output = shown_output(member);
      if (const Outcome* earlier =
              member.is_finished && outcome.status == ExitStatus::done ? earlier_outcome(member) : nullptr) {
        outcome = *earlier;
        outcome.index = member.index;
        outcome.is_from_earlier_run = true;
      }
      if (outcome.status == ExitStatus::done) latest_volume_ = member.output;
      is_stopped_ = outcome.status == ExitStatus::stopped;
      if (session.world().rank() != 0) continue;
      if (!member.is_finished) summary_.note(own_group(), outcome);
      outcomes.push_back(std::move(outcome));
    }
    return outcomes;
  }

  /// A group may wait for all of another's scans. A rank that is stuck is still noticed by the others of its
  /// group.
  std::vector<Outcome> gathered(const std::vector<Outcome>& own) {
    if (groups() > 1) set_peer_deadline(INFINITY);
    std::vector<Outcome> all;
    for (const std::string& lines : world_.gather_all(lines_of(own)))
      std::ranges::move(outcomes_in(lines), std::back_inserter(all));
    std::ranges::stable_sort(all, {}, &Outcome::index);
    is_stopped_ = !world_.all(!is_stopped_);
    return all;
  }

  /// Tells what went wrong, of `named` scans and any that were watched for.
  ExitStatus conclude(Index named) const {
    const auto count = [&](ExitStatus status) {
      return std::ranges::count(outcomes_, status, &Outcome::status);
    };
    const Index failed = count(ExitStatus::bad_input) + count(ExitStatus::failure);
    const Index all = greater(named, count_of(outcomes_));
    if (!outcomes_.empty() && identity_of(summary_.path(".csv")))
      log_.line("Wrote",
                fmt::format("{} and {}", summary_.path(".csv").string(), summary_.path(".json").string()));
    if (!outcomes_.empty() && has_reports(request_) && identity_of(summary_.path(".html")))
      log_.line("Wrote", summary_.path(".html").string());
    if (failed > 0 && world_.rank() == 0) {
      report_(format_message(
          "{} of {} failed{}. Mend or leave out each, and run again with <<resume>>", failed,
          counted(all, "scan"),
          request_.batch.as_4d ? ", so the others stay in " + steps_folder(request_).string() : ""));
    }
    if (is_stopped_) {
      log_.line("Stopped",
                format_message("with {} of {} done. To continue, run the same command with <<resume>>",
                               count(ExitStatus::done), counted(all, "scan")));
      return ExitStatus::stopped;
    }
    return count(ExitStatus::failure) > 0 ? ExitStatus::failure
           : failed > 0                   ? ExitStatus::bad_input
                                          : ExitStatus::done;
  }

  void join(const std::vector<Member>& members) {
    runner_.reset();
    Session session(world_, request_.run, front_end_);
    join_series(session, request_, members);
  }

  const Communicator& world_;
  const Config& request_;
  const ScanLister& lister_;
  const FrontEnd& front_end_;
  Log log_;
  ReportError report_;
  Roster roster_;
  SummaryFiles summary_;
  std::optional<WatchedFolder> folder_;  ///< on rank 0
  double idle_limit_ = 0;
  std::optional<CheckpointTimer> timer_;
  Index group_size_ = 1;
  std::optional<RankGroup> group_;
  std::optional<ScanRunner> runner_;
  std::vector<Outcome> earlier_;   ///< of other runs
  std::vector<Outcome> outcomes_;  ///< of this one
  std::optional<Outcome> first_;   ///< the one whose centre or window is shared
  std::optional<std::string> latest_volume_;
  bool is_stopped_ = false;
};

}  // namespace

ExitStatus run_batch(const Communicator& world, const Config& request, const ScanLister& lister,
                     const FrontEnd& front_end, ReportError report) {
  return Batch(world, request, lister, front_end, report).run();
}

}  // namespace strata::internal
