// strata bench: runs the benchmark problems, and prints their times and errors as a table or as JSON.
#include <iostream>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/rank_emulation.hpp"
#include "cli/commands.hpp"
#include "cli/report_json.hpp"
#include "core/text.hpp"

namespace strata::internal {
namespace {

double gups(const BenchResult& result, const BenchResult::Direction& direction) {
  return result.updates() / direction.seconds / 1e9;
}

std::optional<double> share_of_limit(const BenchResult& result, const BenchResult::Direction& direction) {
  if (result.peak_updates_per_second == 0) return std::nullopt;
  return result.updates() / direction.seconds / result.peak_updates_per_second;
}

void print_title(BenchProblem problem, const Setup& setup, const std::string& kernel) {
  const Grid& grid = setup.grid;
  std::cout << fmt::format("\n{}: {} x {} x {}, {}, {}\n", name_of(problem), grid.nx, grid.ny, grid.nz,
                           counted(count_of(setup.geometry().views), "view"), kernel);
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

Json as_json(const ScalingEstimate& estimate) {
  const Plan& plan = estimate.plan;
  const Bandwidths& bandwidths = estimate.machine.bandwidths;
  Json json = problem_json(estimate.setup);
  json.update({{"kernel", estimate.kernel},
               {"slabs", plan.layout.process_grid.slabs},
               {"view_groups", plan.layout.process_grid.view_groups}});
  for (const EmulatedRank& rank : estimate.emulated) {
    json["played"].push_back({{"rank", rank.rank},
                              {"forward_seconds", rank.times.forward},
                              {"back_seconds", rank.times.back},
                              {"iteration_seconds", rank.iteration_seconds},
                              {"traffic_bytes", rank.traffic_bytes}});
  }
  json["projected"] = {{"ranks_per_node", estimate.machine.ranks_per_node},
                       {"bandwidth", {bandwidths.within_node / 1e9, bandwidths.between_nodes / 1e9}},
                       {"serial_seconds", estimate.serial_seconds()},
                       {"overlapped_seconds", estimate.overlapped_seconds()}};
  return json;
}

void print_rows(const ScalingEstimate& estimate) {
  const Plan& plan = estimate.plan;
  const Machine& machine = estimate.machine;
  std::cout << fmt::format("  {} by {}, in {} with {} to merge\n",
                           counted(plan.layout.process_grid.slabs, "slab"),
                           counted(plan.layout.process_grid.view_groups, "view group"),
                           counted(plan.layout.overlap.stages, "stage"),
                           counted(greater<Index>(plan.layout.overlap.parts, 1), "part"));
  for (const EmulatedRank& rank : estimate.emulated) {
    std::cout << fmt::format(
        "  measured   rank {} alone: {:.4f} s ({:.4f} forward, {:.4f} back, {:.4f} on exchanges beside "
        "them), {} to send\n",
        rank.rank, rank.iteration_seconds, rank.times.forward, rank.times.back,
        rank.times.rows + rank.times.merge, format_bytes(rank.traffic_bytes));
  }
  std::cout << fmt::format(
                   "  projected  {:.4f} s serial, {:.4f} s overlapped, with {} a node, {:g} GB/s within it "
                   "and {:g} between",
                   estimate.serial_seconds(), estimate.overlapped_seconds(),
                   counted(machine.ranks_per_node, "rank"), machine.bandwidths.within_node / 1e9,
                   machine.bandwidths.between_nodes / 1e9)
            << std::endl;
}

/// A size of the user's own scales one problem. With neither a problem nor a size, all are run.
std::vector<BenchProblem> problems_of(const Config& request) {
  if (request.problem) return {*request.problem};
  const bool is_cone = request.geometry.beam == Beam::cone || request.geometry.orbit.sod;
  if (request.grid.size) return {is_cone ? BenchProblem::cone_1024 : BenchProblem::parallel_2048};
  std::vector<BenchProblem> all;
  while (all.size() < kBenchProblemNames.size()) all.push_back(static_cast<BenchProblem>(all.size()));
  return all;
}

}  // namespace

ExitStatus run_bench(const Communicator& world, const Config& request) {
  const ClusterConfig& cluster = request.cluster;
  const bool prints_table = !request.output.json;
  world.collective_try([&] {
    if (!cluster.ranks && (cluster.emulated_ranks || cluster.ranks_per_node))
      throw InputError("--rank and --ranks-per-node describe a job that is played. Give --ranks too");
  });
  Json report;
  const auto add = [&](BenchProblem problem, const auto& result) {
    if (world.rank() != 0) return;
    if (report.empty()) {
      const Index ranks = cluster.ranks.value_or(world.size());
      report = {{"hardware", result.hardware}, {"ranks", ranks}};
      if (prints_table) std::cout << fmt::format("{}, {}\n", result.hardware, counted(ranks, "rank"));
    }
    Json json{{"problem", name_of(problem)}};
    json.update(as_json(result));
    report["problems"].push_back(json);
    if (!prints_table) return;
    print_title(problem, result.setup, result.kernel);
    print_rows(result);
  };
  for (const BenchProblem problem : problems_of(request)) {
    cluster.ranks ? add(problem, emulate_ranks(world, request, problem))
                  : add(problem, run_benchmark(world, request, problem));
  }
  if (world.rank() == 0 && !prints_table) print(report);
  return ExitStatus::done;
}

}  // namespace strata::internal
