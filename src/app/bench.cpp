#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "app/bench_problems.hpp"
#include "app/benchmark.hpp"
#include "app/commands.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

using Json = nlohmann::ordered_json;

double gups(const BenchResult& result, const BenchResult::Direction& direction) {
  return result.updates() / direction.seconds / 1e9;
}

std::optional<double> share_of_limit(const BenchResult& result, const BenchResult::Direction& direction) {
  if (result.peak_updates_per_second == 0) return std::nullopt;
  return result.updates() / direction.seconds / result.peak_updates_per_second;
}

Json as_json(const BenchResult& result) {
  const auto direction_json = [&](const BenchResult::Direction& direction) {
    const auto share = share_of_limit(result, direction);
    return Json{{"seconds", direction.seconds},
                {"gups", gups(result, direction)},
                {"error", direction.error},
                {"share_of_limit", share ? Json(*share) : Json()}};
  };
  const Options& options = result.options;
  Json json{{"problem", *options.problem},   {"size", options.size},
            {"views", *options.views},       {"detector", options.detector},
            {"geometry", *options.geometry}, {"voxel_size", *options.voxel_size},
            {"origin", options.origin}};
  for (const OrbitField& field : kOrbitFields) {
    if (const auto value = options.orbit.*field.member) json[field.key()] = *value;
  }
  const std::vector<double>& angles = result.setup.resolved.spec.angles;
  if (!angles.empty()) json["angle_range"] = {angles.front(), angles.back()};
  json.update({{"kernel", result.kernel},
               {"forward", direction_json(result.forward)},
               {"back", direction_json(result.back)},
               {"iteration_seconds", result.iteration_seconds},
               {"peak_memory_bytes", result.peak_bytes}});
  return json;
}

void print_rows(const BenchResult& result) {
  const Grid& grid = result.setup.grid;
  std::cout << fmt::format("\n{}: {} x {} x {}, {}, {}\n", *result.options.problem, grid.nx, grid.ny, grid.nz,
                           counted(*result.options.views, "view"), result.kernel);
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

}  // namespace

void run_bench(const Communicator& world, Options options) {
  // Any other size is one problem; without one, all are run.
  std::istringstream names(options.problem.value_or(options.size.empty() ? kBenchProblemNames
                                                    : options.geometry == "cone" || options.orbit.sod
                                                        ? "cone-1024"
                                                        : "parallel-2048"));
  Json report;
  for (std::string name; std::getline(names, name, '|');) {
    options.problem = name;
    const BenchResult result = run_benchmark(world, options);
    if (world.rank() != 0) continue;
    if (report.empty()) {
      report = {{"hardware", result.hardware}, {"ranks", world.size()}};
      if (!options.json) std::cout << fmt::format("{}, {}\n", result.hardware, counted(world.size(), "rank"));
    }
    report["problems"].push_back(as_json(result));
    if (!options.json) print_rows(result);
  }
  if (world.rank() == 0 && options.json) std::cout << report.dump() << std::endl;
}

}  // namespace strata
