#include "setup/method.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "geometry/orientation.hpp"
#include "geometry/shadow.hpp"
#include "geometry/validate.hpp"
#include "setup/algorithms.hpp"
#include "solvers/back_projection.hpp"
#include "solvers/fbp.hpp"
#include "solvers/mbir.hpp"

namespace strata::internal {
namespace {

Bounds bounds_of(const SolverConfig& solver) {
  return {static_cast<float>(solver.min.value_or(-INFINITY)),
          static_cast<float>(solver.max.value_or(INFINITY))};
}

/// The offset of the axis, as a share of the detector's width, above which the overlap of a turn is faded
/// out.
double least_offset(const SolverConfig& solver, double by_default) {
  return solver.offset_weights == AutoSwitch::on    ? 0
         : solver.offset_weights == AutoSwitch::off ? INFINITY
                                                    : by_default;
}

void report_offset_weights(const SolverConfig& solver, const OffsetWeights& weights,
                           Diagnostics& diagnostics) {
  if (weights.in_use()) {
    diagnostics.assume("an offset-axis turn, whose overlap is faded out (<<offset-weights>>)");
  } else if (solver.offset_weights == AutoSwitch::on) {
    throw InputError(
        "<<offset-weights=on>> needs a full turn, with the axis on the detector but off its middle. Check "
        "<<center>>, or leave it out");
  }
}

/// The corners that an interpolated detector adds hold no data, and offset weights would rely on them.
void require_centred_axis(const FbpWeights& weights, Detector measured) {
  const Index widening = weights.geometry.detector.columns - weights.measured_columns.size();
  if (static_cast<double>(widening) <=
      2 * kLeastOffset * static_cast<double>(lesser(measured.columns, measured.rows)))
    return;
  throw InputError(
      "filtered back-projection cannot invert an offset-axis scan whose axis runs aslant over the detector. "
      "Use an iterative solver from zero, or <<offset-weights=off>> if every view shows the whole object");
}

bool is_steeply_rolled(const ScanGeometry& geometry) {
  const std::optional<UprightDetector> upright = upright_detector(geometry);
  return upright && upright->is_interpolated;
}

/// Lets the problem be solved on `upright`, onto which its views are then interpolated.
void stand_in(ProblemSpec& problem, const ScanGeometry& upright) {
  if (!problem.rolled) problem.rolled = problem.geometry;
  problem.geometry = upright;
  problem.loading_bytes += bytes_of<float>(8 * problem.geometry.extent().plane_size());
}

/// The most memory for the rows that are filtered together.
Index filter_batch_bytes(const RunConfig& run) {
  constexpr Index kLargestBatch = Index{1} << 26;
  return lesser(kLargestBatch, bytes_in(run.memory).value_or(32 * kLargestBatch) / 32);
}

Method filtered_back_projection(const SolverConfig& solver, const RunConfig& run, ProblemSpec problem,
                                Diagnostics& diagnostics) {
  // The filter runs along rows, so the rows must run across the axis.
  const std::optional<UprightDetector> upright = upright_detector(problem.geometry);
  if (upright) stand_in(problem, upright->geometry);
  const RotationAxis axis = rotation_axis(problem.geometry);
  const bool is_level_cone =
      problem.geometry.beam == Beam::cone && axis.direction == kAxisZ && axis.point == Vec3{};
  if (const auto helix = is_level_cone ? helix_of(problem.geometry) : std::nullopt) {
    Diagnostics repeated;
    row_filter_of(solver, problem.geometry, problem.grid, repeated);  // throws if it cannot be inverted
    stand_in(problem, window_detector(problem.geometry, window_of(problem.geometry, *helix, diagnostics)));
    problem.sharpness = 1;
  }
  const auto settings = std::make_shared<const FbpSettings>(
      FbpSettings{row_filter_of(solver, problem.geometry, problem.grid, diagnostics), bounds_of(solver),
                  solver.mask == MaskShape::circle, filter_batch_bytes(run)});
  if (problem.rolled && is_steeply_rolled(*problem.rolled))
    require_centred_axis(settings->weights, problem.rolled.value().detector);
  if (upright && upright->is_interpolated) {
    diagnostics.assume(
        "the detector is rolled, so the views are interpolated onto rows that run across the axis");
  }
  problem.geometry = settings->weights.geometry;
  problem.sampling.first_column = settings->weights.measured_columns.first;
  problem.requirements = Fbp::requirements(*settings);
  problem.requirements.workspace_bytes += problem.loading_bytes;
  if (solver.support) problem.requirements.add_support();
  if (solver.weights)
    diagnostics.assume(
        "filtered back-projection interpolates the pixels whose <<weights>> are 0, and trusts all others "
        "alike");
  return {std::move(problem), solver,
          [settings](const LinearSystem& system) { return std::make_unique<Fbp>(system, *settings); }};
}

SolverConfig with_iterative_defaults(SolverConfig solver, const IterativeAlgorithm& algorithm, Index views) {
  constexpr Index kMostSubsets = 4096;
  if (algorithm.has_subsets_by_default)
    solver.subsets = solver.subsets.value_or(lesser(views, clamped<Index>(views / 16, 2, 32)));
  const Index subsets = solver.subsets.value_or(1);
  if (subsets < 1 || subsets > lesser(views, kMostSubsets))
    throw InputError("<<subsets>> is {}. Give 1 to {}", subsets, lesser(views, kMostSubsets));
  // Few denoisers settle, and most take longer than the projections.
  constexpr Index kDenoisedIterations = 50;
  if (solver.denoiser && !solver.iterations) solver.iterations = kDenoisedIterations;
  solver.iterations = solver.iterations.value_or(
      greater(divide_up(algorithm.default_steps, subsets), algorithm.least_iterations));
  return solver;
}

/// `problem.measured` in the pixels of the problem's own detector.
std::vector<MeasuredArea> sampled_areas(const ProblemSpec& problem) {
  const auto sampled = [](float place, Index factor, Index first) {
    return (place + 0.5F) / static_cast<float>(factor) - 0.5F - static_cast<float>(first);
  };
  const Sampling bin = problem.sampling;
  std::vector<MeasuredArea> areas = problem.measured;
  for (MeasuredArea& area : areas) {
    area = {sampled(area.first_row, bin.rows, problem.first_row),
            sampled(area.last_row, bin.rows, problem.first_row), sampled(area.first_column, bin.columns, 0),
            sampled(area.last_column, bin.columns, 0)};
  }
  if (!problem.rolled) return areas;
  const ScanGeometry& rolled = *problem.rolled;
  areas.resize(rolled.views.size());
  for (Index view = 0; view < count_of(areas); ++view) {
    const MeasuredArea& area = areas[view];
    const DetectorMap<float> map = detector_map<float>(problem.geometry, rolled, view);  // its depth is 1
    areas[view] = {greater(area.first_row, -0.5F),
                   lesser(area.last_row, static_cast<float>(rolled.detector.rows) - 0.5F),
                   greater(area.first_column, -0.5F),
                   lesser(area.last_column, static_cast<float>(rolled.detector.columns) - 0.5F),
                   map.row,
                   map.column};
  }
  return areas;
}

Method iterative_method(const SolverConfig& solver, const IterativeAlgorithm& algorithm, const RunConfig& run,
                        ProblemSpec problem, Diagnostics& diagnostics) {
  const AxisOffset offset = axis_offset(problem.geometry);
  const IterativeSettings settings{
      .bounds = bounds_of(solver),
      .circular_mask = solver.mask == MaskShape::circle,
      .offset =
          std::abs(offset.share) > least_offset(solver, kLeastOffset) ? offset.weights : OffsetWeights{},
      .statistical = solver.statistical_weights,
      .subsets = solver.subsets.value_or(1),
      .relaxation = solver.relaxation.value_or(1),
      .momentum = solver.momentum || algorithm.always_has_momentum,
      .damping = solver.damping.value_or(0),
      .strength = solver.tv_strength.value_or(1),
      .prior = solver.prior.value_or(Prior::tv),
      .ramp_limit =
          solver.algorithm == Algorithm::mbir ? ramp_limit(problem.geometry, problem.grid) : std::nullopt,
      .scan = problem.geometry.extent(),
      .batch_bytes = filter_batch_bytes(run),
      .measured = sampled_areas(problem),
      .denoiser = solver.denoiser,
      .volume = problem.grid.extent()};
  report_offset_weights(solver, settings.offset, diagnostics);
  problem.requirements = algorithm.requirements(settings);
  if (solver.weights) problem.requirements.add_ray_weights();
  if (solver.support) problem.requirements.add_support();
  problem.requirements.needs_transpose = algorithm.projector == ProjectorChoice::matched;
  problem.requirements.workspace_bytes += problem.loading_bytes;
  // If the slices were solved in separate blocks, each block would stop at an iteration of its own.
  if (solver.tolerance || solver.time_limit || solver.callback) problem.requirements.separates = false;
  return {std::move(problem), solver,
          [settings, make = algorithm.make](const LinearSystem& system) { return make(system, settings); }};
}

ProblemSpec with_rows(ProblemSpec problem, Range rows) {
  const Range columns{0, problem.geometry.detector.columns};
  problem.geometry = cropped(std::move(problem.geometry), rows, columns);
  problem.first_row += rows.first;
  return problem;
}

/// An iterative solver has to account for all that a ray crosses. To solve for some slices of the grid
/// `whole`, it therefore takes only the rows that see them, and all the slices that those rows see.
ProblemSpec confined_to_slices(ProblemSpec problem, const Grid& whole) {
  const Range rows = shadow_rows(problem.geometry, problem.grid);
  if (rows.empty() || separates_in_z(whole_problem(problem.geometry, problem.grid))) return problem;
  problem.grid = with_crossed_slices(problem.grid, whole, problem.geometry);
  return with_rows(std::move(problem), rows);
}

/// Voxel-driven back-projection reaches one row. If slices are further apart than rows, an added slice may
/// lie beyond that and stay empty. The rows between it and the slice before are then left out.
ProblemSpec without_rows_of_unreached_slices(ProblemSpec problem) {
  const std::optional<SliceRows> form = slicewise_form(whole_problem(problem.geometry, problem.grid));
  if (!form) return problem;
  const double apart = std::abs(form->rows_per_slice);
  const double span = apart * static_cast<double>(problem.grid.nz - 1);
  const double lowest = form->first_row - (form->rows_per_slice < 0 ? span : 0);
  const Range all{0, problem.geometry.detector.rows};
  Range rows = all;
  if (lowest < kPositionTolerance - 1)
    rows.first = std::llround(std::ceil(lowest + apart - kPositionTolerance));
  if (lowest + span > static_cast<double>(all.end) - kPositionTolerance)
    rows.end = std::llround(std::floor(lowest + span - apart + kPositionTolerance)) + 1;
  rows = intersection(rows, all);
  if (rows.empty()) return problem;
  return with_rows(std::move(problem), rows);
}

/// A shifted view's pixel comes from the place that is its shift further on, which may be beyond the
/// detector.
std::vector<MeasuredArea> measured_areas(const Setup& setup) {
  const Detector detector = setup.geometry().detector;
  std::vector<MeasuredArea> areas;
  for (const ViewPose& shift : setup.corrections.shifts) {
    const auto row = static_cast<float>(-0.5 - shift.row / static_cast<double>(setup.binning.rows));
    const auto column = static_cast<float>(-0.5 - shift.column / static_cast<double>(setup.binning.columns));
    areas.push_back({row, row + static_cast<float>(detector.rows), column,
                     column + static_cast<float>(detector.columns)});
  }
  return areas;
}

ProblemSpec problem_of(const Config& settings, const Setup& setup) {
  return {.geometry = setup.geometry(),
          .grid = setup.grid,
          .projector = settings.projector,
          .loading_bytes = setup.loading_bytes,
          .measured = measured_areas(setup)};
}

}  // namespace

SolverConfig with_filter_defaults(SolverConfig solver) {
  solver.filter = solver.filter.value_or(FilterWindow::ramp);
  solver.edges = solver.edges.value_or(RowEdges::extend);
  return solver;
}

RowFilterSettings row_filter_of(const SolverConfig& solver, const ScanGeometry& geometry, const Grid& grid,
                                Diagnostics& diagnostics) {
  RowFilterSettings settings{
      fbp_weights(geometry, grid, least_offset(solver, kLeastFilteredOffset), diagnostics),
      solver.filter.value(), solver.edges == RowEdges::extend};
  report_offset_weights(solver, settings.weights.redundancy.offset, diagnostics);
  if (const float count = settings.weights.window.half_turns; count > 0)
    diagnostics.assume("a helix, of which each voxel takes {}", counted(std::llround(count), "half turn"));
  validate_scan_extent(settings.weights.geometry.extent());
  return settings;
}

Method choose_method(const Config& settings, const Setup& setup, Diagnostics& diagnostics) {
  const SolverConfig& solver = settings.solver;
  ProblemSpec problem = problem_of(settings, setup);
  require_movement(setup.resolved);
  if (solver.algorithm != Algorithm::fbp) {
    const Grid whole = setup.taller_grid.value_or(setup.whole_grid);
    if (setup.grid.nz < setup.whole_grid.nz) {
      problem = confined_to_slices(std::move(problem), whole);
    } else {
      problem.grid = whole;
    }
    if (setup.taller_grid) problem = without_rows_of_unreached_slices(std::move(problem));
  }
  if (const Index margin = solver.pad.value_or(0); margin > 0) {
    problem.grid = padded(problem.grid, problem.geometry, margin);
    try {
      validate(problem.grid);
      validate(problem.geometry, problem.grid);
    } catch (const InputError& error) {
      throw InputError("with <<pad={}>>, {}, or pad it less", margin, error.what());
    }
  }
  return method_for(solver, settings.run, std::move(problem), diagnostics);
}

Method method_for(const SolverConfig& solver, const RunConfig& run, ProblemSpec problem,
                  Diagnostics& diagnostics) {
  problem.is_reconstruction = true;
  if (const auto level = problem.projector.levels_detector()
                             ? levelled_detector(problem.geometry, problem.grid)
                             : std::nullopt) {
    validate_scan_extent(level->extent());
    stand_in(problem, *level);
    // Nothing in a filtered back-projection damps the ringing at walls that are thinner than a slice.
    problem.sharpness = solver.algorithm == Algorithm::fbp ? 2. / 3 : 1;
    diagnostics.assume(
        "the views are interpolated onto rows that lie in the slices (<<projector=fast>> does not)");
  }
  const auto algorithm = iterative_algorithm(solver.algorithm.value());
  if (!algorithm)
    return filtered_back_projection(with_filter_defaults(solver), run, std::move(problem), diagnostics);
  const SolverConfig complete = with_iterative_defaults(solver, *algorithm, count_of(problem.geometry.views));
  return iterative_method(complete, *algorithm, run, std::move(problem), diagnostics);
}

std::optional<std::string> advice_on_method(const Method& method, double iteration_seconds) {
  constexpr double kPatience = 60;  // seconds
  const double seconds = iteration_seconds * static_cast<double>(method.iterations());
  if (!method.settings.has_default_algorithm || seconds <= kPatience) return std::nullopt;
  return format_message(
      "this should take {}; <<auto>> chooses a method to suit the scan, and <<algorithm=fbp>> is far quicker "
      "for a complete one",
      format_duration(seconds));
}

Method plain_back_projection(const Config& request, const Setup& setup) {
  ProblemSpec problem = problem_of(request, setup);
  problem.requirements = {.workspace_bytes = setup.loading_bytes, .separates = true};
  return {std::move(problem), {}, [](const LinearSystem& system) {
            return std::make_unique<BackProjection>(system);
          }};
}

}  // namespace strata::internal
