#include "app/solver_choice.hpp"

#include <algorithm>

#include "app/quantities.hpp"
#include "core/error.hpp"
#include "geometry/shadow.hpp"
#include "geometry/validate.hpp"
#include "solvers/cgls.hpp"
#include "solvers/fbp.hpp"
#include "solvers/mlem.hpp"
#include "solvers/sirt.hpp"
#include "solvers/total_variation.hpp"

namespace strata {
namespace {

Bounds bounds_of(const Options& options) {
  return {static_cast<float>(options.min.value_or(-INFINITY)),
          static_cast<float>(options.max.value_or(INFINITY))};
}

/// As a share of the detector's width.
double least_offset(const Options& options, double by_default) {
  return options.offset_weights == "on" ? 0 : options.offset_weights == "off" ? INFINITY : by_default;
}

void remark_on_offset(const Options& options, const OffsetWeights& weights, Remarks& remarks) {
  if (weights.in_use()) {
    remarks.assumptions.emplace_back("an offset-axis turn, whose overlap is faded out (--offset-weights)");
  } else if (options.offset_weights == "on") {
    throw InputError(
        "--offset-weights on needs a full turn, with the axis on the detector but off its middle. Check "
        "--center, or leave it out");
  }
}

Method filtered_back_projection(Options& options, Task task, Remarks& remarks) {
  constexpr Index kLargestBatch = Index{1} << 26;
  const auto settings = std::make_shared<const FbpSettings>(FbpSettings{
      row_filter_of(options, task.geometry, task.grid, remarks), bounds_of(options), options.mask == "circle",
      lesser(kLargestBatch, parse_bytes(options.memory, "--memory").value_or(32 * kLargestBatch) / 32)});
  task.geometry = settings->weights.geometry;
  task.sampling.first_column = settings->weights.measured_columns.first;
  task.needs = Fbp::needs(*settings);
  task.needs.workspace_bytes += task.loading_bytes;
  return {std::move(task), 1, false,
          [settings](const LinearSystem& system) { return std::make_unique<Fbp>(system, *settings); }};
}

Index resolve_subsets(Options& options, Index views) {
  constexpr Index kMostSubsets = 4096;
  if (options.algorithm == "os-sart" || options.algorithm == "tv")
    options.subsets = options.subsets.value_or(lesser(views, clamped<Index>(views / 16, 2, 32)));
  const Index subsets = options.subsets.value_or(1);
  if (subsets < 1 || subsets > lesser(views, kMostSubsets))
    throw InputError("--subsets is {}. Give 1 to {}", subsets, lesser(views, kMostSubsets));
  return subsets;
}

/// An iterative solver has to account for all that a ray crosses. So some slices take only the rows that see
/// them, and all the slices that those rows see.
void confine_to_slices(Task& task, const Grid& whole) {
  const Detector detector = task.geometry.detector;
  const Range rows =
      shadow_rows(pixel_maps(task.geometry, task.grid), detector, task.grid, {0, task.grid.nz});
  if (rows.empty() || separates_in_z(whole_problem(task.geometry, task.grid))) return;
  task.grid = with_crossed_slices(task.grid, whole, task.geometry);
  task.geometry = cropped(std::move(task.geometry), rows, {0, detector.columns});
  task.first_row = rows.first;
}

template <class Kind>
Method iterative_method(Options& options, Task task, const IterativeSettings& settings,
                        Index default_iterations) {
  options.iterations = options.iterations.value_or(default_iterations);
  task.needs = Kind::needs(settings);
  task.needs.workspace_bytes += task.loading_bytes;
  // Blocks of slices would each stop at an iteration of their own.
  if (options.tolerance || options.time_limit) task.needs.separates = false;
  return {std::move(task), *options.iterations, true,
          [settings](const LinearSystem& system) { return std::make_unique<Kind>(system, settings); }};
}

}  // namespace

RowFilterSettings row_filter_of(Options& options, const ScanGeometry& geometry, const Grid& grid,
                                Remarks& remarks) {
  // Unlike an iterative solver, it is wrong wherever only one side of the detector sees.
  constexpr double kLeastFilteredOffset = 0.02;
  options.filter = options.filter.value_or(kWindowNames.front());
  options.edges = options.edges.value_or("extend");
  RowFilterSettings settings{
      fbp_weights(geometry, grid, least_offset(options, kLeastFilteredOffset), remarks),
      static_cast<FilterWindow>(std::ranges::find(kWindowNames, *options.filter) - kWindowNames.begin()),
      options.edges == "extend"};
  remark_on_offset(options, settings.weights.redundancy.offset, remarks);
  validate_scan_extent(settings.weights.geometry.extent());
  return settings;
}

Method choose_method(Options& options, const Setup& setup, Remarks& remarks) {
  Task task{setup.geometry(), setup.grid, {}, {}, 0, setup.loading_bytes};
  if (options.algorithm != "fbp" && setup.grid.nz < setup.whole_grid.nz)
    confine_to_slices(task, setup.whole_grid);
  if (options.pad > 0) {
    task.grid = padded(task.grid, task.geometry, *options.pad);
    try {
      validate(task.grid);
      validate(task.geometry, task.grid);
    } catch (const InputError& error) {
      throw InputError("with --pad {}, {}, or pad it less", *options.pad, error.what());
    }
  }
  return method_for(options, std::move(task), remarks);
}

Method method_for(Options& options, Task task, Remarks& remarks) {
  const std::string algorithm = options.algorithm.value();
  if (algorithm == "fbp") return filtered_back_projection(options, std::move(task), remarks);
  const AxisOffset offset = axis_offset(task.geometry);
  const IterativeSettings settings{.bounds = bounds_of(options),
                                   .circular_mask = options.mask == "circle",
                                   .offset = std::abs(offset.share) > least_offset(options, kLeastOffset)
                                                 ? offset.weights
                                                 : OffsetWeights{},
                                   .statistical = options.statistical_weights,
                                   .subsets = resolve_subsets(options, count_of(task.geometry.views)),
                                   .relaxation = options.relaxation.value_or(1),
                                   .momentum = options.momentum || algorithm == "tv",
                                   .damping = options.damping.value_or(0),
                                   .strength = options.tv_strength.value_or(1)};
  remark_on_offset(options, settings.offset, remarks);
  // A subset's step does about as much as an iteration without subsets.
  const auto for_steps = [&](Index steps, Index least) {
    return greater(divide_up(steps, settings.subsets), least);
  };
  if (algorithm == "cgls") return iterative_method<Cgls>(options, std::move(task), settings, 20);
  if (algorithm == "mlem")
    return iterative_method<Mlem>(options, std::move(task), settings, for_steps(40, 2));
  if (algorithm == "tv")
    return iterative_method<TotalVariation>(options, std::move(task), settings, for_steps(200, 15));
  return iterative_method<Sirt>(options, std::move(task), settings, for_steps(100, 4));
}

}  // namespace strata
