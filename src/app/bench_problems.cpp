#include "app/bench_problems.hpp"

#include <algorithm>

namespace strata {
namespace {

/// Voxels are 1 wide. A cone's source is three grid widths from the axis, and its detector as far behind.
struct BenchProblem {
  const char* name;
  Beam beam;
  Index width;
  Index slices;
  Index views;
  double axis_offset;
  double detector_roll;
};

constexpr std::array kProblems{
    BenchProblem{"parallel-2048", Beam::parallel, 2048, 256, 1536, 0, 0},
    BenchProblem{"cone-512", Beam::cone, 512, 512, 512, 0, 0},
    BenchProblem{"cone-1024", Beam::cone, 1024, 1024, 1024, 0, 0},
    BenchProblem{"cone-odd", Beam::cone, 1000, 1000, 1021, 7.8, 0},
    BenchProblem{"cone-tilted", Beam::cone, 1000, 1000, 1021, 7.8, 2},
};

}  // namespace

std::string bench_problem_names() {
  std::string names;
  for (const BenchProblem& problem : kProblems) names.append(names.empty() ? "" : "|").append(problem.name);
  return names;
}

void apply_bench_problem(Options& options) {
  const BenchProblem& problem =
      *std::find_if(kProblems.begin(), kProblems.end(),
                    [&](const BenchProblem& known) { return known.name == options.problem; });
  if (options.size.empty()) options.size = {problem.width, problem.width, problem.slices};
  const auto width = static_cast<double>(greater(options.size[0], options.size[1]));
  const double scale = width / static_cast<double>(problem.width);
  const auto by_default = [](auto& option, auto value) { option = option.value_or(value); };
  by_default(options.voxel_size, 1.);
  by_default(options.geometry, name_of(problem.beam));
  if (options.vectors) return;
  // An odd number of views stays odd, so that a problem without symmetry gains none.
  const Index views = std::llround(static_cast<double>(problem.views) * scale) | problem.views % 2;
  if (!options.angles) by_default(options.views, greater<Index>(1, views));
  const bool cone = options.geometry == name_of(Beam::cone);
  by_default(options.orbit.pixel_size, cone ? 2. : 1.);
  if (cone) {
    by_default(options.orbit.sod, 3 * width * *options.voxel_size);
    by_default(options.orbit.sdd, 2 * *options.orbit.sod);
  }
  by_default(options.orbit.center,
             (options.detector.empty() ? (width - 1) / 2 : middle(options.detector[0])) +
                 problem.axis_offset * scale);
  if (problem.detector_roll != 0) by_default(options.orbit.detector_roll, problem.detector_roll);
}

}  // namespace strata
