#include <iostream>
#include <sstream>

#include "app/bench_problems.hpp"
#include "app/benchmark.hpp"
#include "app/commands.hpp"
#include "app/rank_player.hpp"
#include "app/report_json.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

double gups(const BenchResult& result, const BenchResult::Direction& direction) {
  return result.updates() / direction.seconds / 1e9;
}

std::optional<double> share_of_limit(const BenchResult& result, const BenchResult::Direction& direction) {
  if (result.peak_updates_per_second == 0) return std::nullopt;
  return result.updates() / direction.seconds / result.peak_updates_per_second;
}

void print_title(const Options& options, const Grid& grid, const std::string& kernel) {
  std::cout << fmt::format("\n{}: {} x {} x {}, {}, {}\n", *options.problem, grid.nx, grid.ny, grid.nz,
                           counted(*options.views, "view"), kernel);
}

Json as_json(const BenchResult& result) {
  const auto direction_json = [&](const BenchResult::Direction& direction) {
    const auto share = share_of_limit(result, direction);
    return Json{{"seconds", direction.seconds},
                {"gups", gups(result, direction)},
                {"error", direction.error},
                {"share_of_limit", share ? Json(*share) : Json()}};
  };
  Json json = problem_json(result.setup);
  json.update({{"kernel", result.kernel},
               {"forward", direction_json(result.forward)},
               {"back", direction_json(result.back)},
               {"iteration_seconds", result.iteration_seconds},
               {"peak_memory_bytes", result.peak_bytes}});
  return json;
}

void print_rows(const BenchResult& result) {
  print_title(result.options, result.setup.grid, result.kernel);
  std::cout << fmt::format("  {:<10} {:>10} {:>10} {:>9} {:>9}\n", "", "seconds", "GUPS", "of limit",
                           "error");
  for (const auto& [name, direction] :
       {std::pair("forward", result.forward), std::pair("back", result.back)}) {
    const auto share = share_of_limit(result, direction);
    std::cout << fmt::format("  {:<10} {:>10.4f} {:>10.2f} {:>9} {:>9.1e}\n", name, direction.seconds,
                             gups(result, direction), share ? fmt::format("{:.0f}%", 100 * *share) : "-",
                             direction.error);
  }
  std::cout << fmt::format("  {:<10} {:>10.4f}, peak memory {}", "iteration", result.iteration_seconds,
                           format_bytes(result.peak_bytes))
            << std::endl;
}

Json as_json(const Projection& projection) {
  const Plan& plan = projection.plan;
  const Bandwidths& bandwidths = projection.machine.bandwidths;
  Json json = problem_json(projection.setup);
  json.update({{"kernel", projection.kernel},
               {"slabs", plan.layout.process_grid.slabs},
               {"view_groups", plan.layout.process_grid.view_groups}});
  for (const PlayedRank& rank : projection.played) {
    json["played"].push_back({{"rank", rank.rank},
                              {"forward_seconds", rank.times.forward},
                              {"back_seconds", rank.times.back},
                              {"iteration_seconds", rank.iteration_seconds},
                              {"traffic_bytes", rank.traffic_bytes}});
  }
  json["projected"] = {{"ranks_per_node", projection.machine.ranks_per_node},
                       {"bandwidth", {bandwidths.within_node / 1e9, bandwidths.between_nodes / 1e9}},
                       {"serial_seconds", projection.serial_seconds()},
                       {"overlapped_seconds", projection.overlapped_seconds()}};
  return json;
}

void print_rows(const Projection& projection) {
  const Plan& plan = projection.plan;
  const Machine& machine = projection.machine;
  print_title(projection.options, projection.setup.grid, projection.kernel);
  std::cout << fmt::format(
      "  {} by {}, in {} with {} to merge\n", counted(plan.layout.process_grid.slabs, "slab"),
      counted(plan.layout.process_grid.view_groups, "view group"),
      counted(plan.layout.stage_count(), "stage"), counted(plan.layout.merge_parts, "part"));
  for (const PlayedRank& rank : projection.played) {
    std::cout << fmt::format(
        "  measured   rank {} alone: {:.4f} s ({:.4f} forward, {:.4f} back, {:.4f} on exchanges beside "
        "them), {} to send\n",
        rank.rank, rank.iteration_seconds, rank.times.forward, rank.times.back,
        rank.times.rows + rank.times.merge, format_bytes(rank.traffic_bytes));
  }
  std::cout << fmt::format(
                   "  projected  {:.4f} s serial, {:.4f} s overlapped, with {} a node, {:g} GB/s within it "
                   "and {:g} between",
                   projection.serial_seconds(), projection.overlapped_seconds(),
                   counted(machine.ranks_per_node, "rank"), machine.bandwidths.within_node / 1e9,
                   machine.bandwidths.between_nodes / 1e9)
            << std::endl;
}

}  // namespace

void run_bench(const Communicator& world, Options options) {
  // Any other size is one problem; without one, all are run.
  std::istringstream names(options.problem.value_or(options.size.empty() ? bench_problem_names()
                                                    : options.geometry == "cone" || options.orbit.sod
                                                        ? "cone-1024"
                                                        : "parallel-2048"));
  world.agree([&] {
    if (!options.ranks && (options.rank || options.ranks_per_node || !options.bandwidth.empty()))
      throw InputError(
          "--rank, --ranks-per-node and --bandwidth describe a job that is played. Give --ranks too");
  });
  Json report;
  const auto add = [&](const auto& result) {
    if (world.rank() != 0) return;
    if (report.empty()) {
      const Index ranks = options.ranks.value_or(world.size());
      report = {{"hardware", result.hardware}, {"ranks", ranks}};
      if (!options.json) std::cout << fmt::format("{}, {}\n", result.hardware, counted(ranks, "rank"));
    }
    Json json{{"problem", *result.options.problem}};
    json.update(as_json(result));
    report["problems"].push_back(json);
    if (!options.json) print_rows(result);
  };
  for (std::string name; std::getline(names, name, '|');) {
    options.problem = name;
    options.ranks ? add(play_ranks(world, options)) : add(run_benchmark(world, options));
  }
  if (world.rank() == 0 && options.json) print(report);
}

}  // namespace strata
