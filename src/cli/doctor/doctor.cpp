// strata doctor: shows where the ranks run, measures their links, and tests that they give the right result.
#include <set>

#include "cli/commands.hpp"
#include "cli/doctor/link_rates.hpp"
#include "cli/doctor/self_tests.hpp"
#include "cli/report_json.hpp"
#include "core/host.hpp"
#include "core/text.hpp"
#include "io/safety/pending_file.hpp"

namespace strata::internal {
namespace {

constexpr double kGigabyte = 1e9;

/// "0-3,8"
std::string runs_text(const std::vector<Index>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

/// Collective. One object for each rank.
Json placement_of(Session& session) {
  const Communicator& world = session.world();
  const Index sharers = session.ranks_sharing_memory();
  const std::vector<Index> threads = allowed_hardware_threads();
  const auto gpu = session.device();
  const Communicator node = world.node();
  const Json own{{"rank", world.rank()},
                 {"node", host_name()},
                 {"gpu", gpu ? Json(*gpu) : Json()},
                 {"hardware", session.backend().description()},
                 {"cores", threads},
                 {"shares_gpu", gpu && sharers > 1},
                 {"sees_only_own_gpu", gpu && session.visible_gpus() == 1 && sharers < node.size()},
                 {"bound_to_one_core", is_bound_to_one_core()}};
  Json all = Json::array();
  for (const std::string& text : world.gather_all(own.dump(-1, ' ', false, Json::error_handler_t::replace)))
    all.push_back(Json::parse(text));
  return all;
}

/// These cost speed, and leave the result right.
std::vector<std::string> warnings_about(const Json& placement) {
  constexpr std::array kFindings{
      std::array{"shares_gpu", "sharing a GPU, which is slower than one rank on it",
                 "Start one rank for each GPU; under Slurm, ask for --gpus-per-node"},
      std::array{"sees_only_own_gpu",
                 "seeing no GPU but its own, so that NCCL may not reach the others directly",
                 "Under Slurm, ask for --gpus-per-node and not --gpus-per-task"},
      std::array{"bound_to_one_core",
                 "bound to one core, which the threads for copies and exchanges must share",
                 "With GPUs, give each rank four: mpirun --bind-to none, or srun --cpus-per-task=4"}};
  std::vector<std::string> warnings;
  for (const auto& [key, finding, remedy] : kFindings) {
    std::vector<Index> ranks;
    for (const Json& rank : placement) {
      if (rank.at(key).get<bool>()) ranks.push_back(rank.at("rank"));
    }
    if (ranks.empty()) continue;
    warnings.push_back(fmt::format("{} {} {} {}. {}", ranks.size() == 1 ? "rank" : "ranks", runs_text(ranks),
                                   ranks.size() == 1 ? "is" : "are each", finding, remedy));
  }
  return warnings;
}

/// The report is logged as it grows, so that a job that hangs shows where.
class Examination {
 public:
  Examination(Session& session, std::filesystem::path folder)
      : session_(session),
        log_(session.log()),
        folder_(std::move(folder)),
        transport_(session.choose_transport()) {}

  Json run() {
    const Communicator& world = session_.world();
    show_ranks();
    const bool shares_files = check("shared_file", "Files", [&] { return test_shared_file(world, folder_); });
    if (world.size() > 1) {
      check("ranks_equal_one", "Result", [&] { return test_ranks_against_one(session_); });
    } else {
      log_.line("Result",
                "not tested, since there is one rank. Run this under mpirun or srun, as your jobs will run");
    }
    check("links", "Links", [&] { return measure_links_as_text(); });
    if (shares_files) check("file_rates", "File rates", [&] { return measure_files_as_text(); });
    show_plan_options();
    log_.line("Verdict", report_["ok"].get<bool>() ? "every test passed" : "a test failed");
    return report_;
  }

 private:
  void show_ranks() {
    const Json placement = placement_of(session_);
    const bool uses_nccl = transport_ == TransportKind::nccl;
    report_ = {{"ok", true},
               {"backend", session_.backend_name()},
               {"transport", uses_nccl ? "nccl" : "mpi"},
               {"ranks", placement},
               {"warnings", warnings_about(placement)}};
    session_.describe_backend();
    std::set<std::string> nodes;
    for (const Json& rank : placement) {
      nodes.insert(rank["node"].get<std::string>());
      const std::string gpu = rank["gpu"].is_null() ? "no GPU"
                                                    : fmt::format("GPU {} ({})", rank["gpu"].get<int>(),
                                                                  rank["hardware"].get<std::string>());
      log_.line(
          fmt::format("Rank {}", rank["rank"].get<int>()),
          fmt::format("{}, {}, cores {}", rank["node"].get<std::string>(), gpu, runs_text(rank["cores"])));
    }
    if (placement.size() > 1)
      log_.line("Ranks", fmt::format("{} on {}, joined by {}", placement.size(),
                                     counted(count_of(nodes), "node"), uses_nccl ? "NCCL" : "MPI"));
    for (const Json& warning : report_["warnings"]) log_.warn(warning.get<std::string>());
  }

  bool check(const char* key, const char* label, const std::function<std::string()>& test) {
    bool passed = true;
    std::string text;
    try {
      text = test();
    } catch (const CollectiveError& error) {
      passed = false;
      text = with_flags(error.what());
      report_["ok"] = false;
    }
    report_["checks"][key] = {{"ok", passed}, {"text", text}};
    log_.line(label, passed ? text : "FAILED: " + text);
    return passed;
  }

  /// Records a rate in GB/s, and returns it as text.
  std::string note_rate(const char* key, const char* words, std::optional<double> rate) {
    report_["rates"][key] = rate ? Json(*rate / kGigabyte) : Json();
    return rate ? fmt::format(", {} {:.3g}", words, *rate / kGigabyte) : "";
  }

  std::string measure_links_as_text() {
    const LinkRates rates = measure_links(session_, transport_);
    measured_.within_node = rates.within_node.value_or(measured_.within_node);
    measured_.between_nodes = rates.between_nodes.value_or(measured_.between_nodes);
    measured_.host = rates.host;
    std::string text = "GB/s a rank";
    text += note_rate("exchange_within_node", "exchange within a node", rates.within_node);
    text += note_rate("exchange_between_nodes", "exchange between nodes", rates.between_nodes);
    text += note_rate("allreduce", "allreduce", rates.allreduce);
    return text + note_rate("host_link", session_.device() ? "host link" : "copy on the host", rates.host);
  }

  std::string measure_files_as_text() {
    const FileRates rates = measure_files(session_.world(), folder_);
    measured_.scratch = lesser(rates.write, rates.read);
    const std::string text = "GB/s a rank" + note_rate("file_write", "write", rates.write);
    return text + note_rate("file_read", "read", rates.read);
  }

  /// A link that was not measured keeps the planner's default.
  void show_plan_options() {
    const Index per_node = hardware_.ranks_per_node;
    const std::array bandwidth{measured_.within_node / kGigabyte, measured_.between_nodes / kGigabyte};
    const std::string options = fmt::format(
        "--backend {} --ranks {} --ranks-per-node {} --bandwidth {:.3g} {:.3g} --host-bandwidth {:.3g} "
        "--scratch-bandwidth {:.3g}",
        session_.backend_name(), session_.world().size(), per_node, bandwidth[0], bandwidth[1],
        measured_.host / kGigabyte, measured_.scratch / kGigabyte);
    report_.update({{"ranks_per_node", per_node},
                    {"bandwidth", bandwidth},
                    {"host_bandwidth", measured_.host / kGigabyte},
                    {"scratch_bandwidth", measured_.scratch / kGigabyte},
                    {"host_memory_bytes", hardware_.host_memory},
                    {"plan_options", options}});
    if (hardware_.has_gpu) {
      report_.update({{"gpu_memory_bytes", hardware_.gpu_memory},
                      {"card",
                       {{"gigacycles", hardware_.card.cycles / 1e9},
                        {"memory_bandwidth", hardware_.card.memory_bandwidth / kGigabyte}}}});
    }
    log_.line("Plan with", options);
  }

  Session& session_;
  const Log& log_;
  std::filesystem::path folder_;
  TransportKind transport_;
  Hardware hardware_ = session_.hardware();  ///< taken before the tests use any memory
  Bandwidths measured_ = session_.device() ? kGpuBandwidths : kCpuBandwidths;
  Json report_;
};

}  // namespace

ExitStatus run_doctor(const Communicator& world, const Config& request) {
  const std::filesystem::path folder = request.test_folder.value();
  world.on_rank_zero([&] {
    if (std::error_code absent; !std::filesystem::is_directory(folder, absent))
      throw InputError("{} is not a folder. Give the one that your volumes will go to", folder.string());
    const PendingFile trial({folder / "strata-doctor"});
  });
  // A healthy job takes seconds, so a rank that hangs should show soon.
  RunConfig run = request.run;
  if (!run.peer_timeout) run.peer_timeout.emplace("peer-timeout", "2m");
  Session session(world, run, front_end_for(request));
  const Json report = Examination(session, folder).run();
  if (request.output.json && world.rank() == 0) print(report);
  return report["ok"].get<bool>() ? ExitStatus::done : ExitStatus::failure;
}

}  // namespace strata::internal
