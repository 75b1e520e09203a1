#include "setup/projector_choice.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "geometry/orientation.hpp"
#include "geometry/shadow.hpp"

namespace strata::internal {
namespace {

/// The model that `auto` starts from. It serves every geometry.
ProjectorModel plain_model(const ProblemSpec& problem) {
  return problem.requirements.needs_transpose ? ProjectorModel::matched : ProjectorModel::fast;
}

/// The Fourier model was compared with `fast` only where voxels are about as large as pixels.
bool has_pixel_sized_voxels(const Subproblem& whole) {
  constexpr double kMostRatio = 1.05;
  const auto is_near_one = [](double ratio) { return ratio < kMostRatio && ratio * kMostRatio > 1; };
  return std::ranges::all_of(pixel_maps(whole.geometry, whole.grid), [&](const PixelMap<double>& map) {
    return is_near_one(std::hypot(map.column.along_x, map.column.along_y)) &&
           is_near_one(std::abs(map.row.along_z));
  });
}

/// With fewer views, an unconstrained SIRT on turned copies ends up to 10% further from the truth than
/// `fast`.
bool has_views_for_turning(const Subproblem& whole) {
  return 4 * count_of(whole.geometry.views) >= 3 * greater(whole.grid.nx, whole.grid.ny);
}

/// The other models that `auto` may take.
std::vector<ProjectorModel> rival_models(const ProblemSpec& problem, const Subproblem& whole,
                                         const PlannedJob& job) {
  std::vector<ProjectorModel> models;
  for (const ProjectorKind& kind : job.kinds) {
    const bool is_sound = kind.model == ProjectorModel::fourier
                              ? has_pixel_sized_voxels(whole)
                              : kind.model == ProjectorModel::turned &&
                                    !problem.requirements.needs_transpose && has_views_for_turning(whole);
    if (is_sound && (kind.full_precision || problem.projector.precision != Precision::full) &&
        kind.fit(whole) == Fit::good)
      models.push_back(kind.model);
  }
  return models;
}

struct TimedModel {
  ProjectorModel model;
  double seconds = INFINITY;
};

TimedModel quickest(const std::vector<ProjectorModel>& models, const ProblemSpec& problem,
                    const Subproblem& whole, const PlannedJob& job) {
  TimedModel best{plain_model(problem)};
  for (const ProjectorModel model : models) {
    try {
      const Planner planner =
          planner_for(problem, model, whole, job.kinds, job.hardware, job.run, job.cluster);
      const Plan plan = planner.plan(planner.block_from(0, job.ranks), job.ranks);
      const double seconds = whole_iteration_seconds(plan, whole.grid);
      if (seconds < best.seconds && !obstacle_to(plan, planner.cost_model().machine(), job.run))
        best = {model, seconds};
    } catch (const InputError&) {
      continue;  // This model does not fit. If none does, the plan of the plain one says why.
    }
  }
  return best;
}

}  // namespace

ProjectorModel choose_model(const ProblemSpec& problem, const Subproblem& whole, const PlannedJob& job) {
  const ProjectorConfig& projector = problem.projector;
  if (projector.interpolation && projector.model != ProjectorChoice::rotate)
    throw InputError("<<interpolation>> is for <<projector=rotate>>. Give that too, or leave it out");
  switch (projector.model.value_or(ProjectorChoice::fast)) {
    case ProjectorChoice::fast:
      return ProjectorModel::fast;
    case ProjectorChoice::matched:
      return ProjectorModel::matched;
    case ProjectorChoice::fourier:
      return ProjectorModel::fourier;
    case ProjectorChoice::rotate:
      return projector.interpolation == InterpolationChoice::nearest ? ProjectorModel::rotate_nearest
             : projector.interpolation == InterpolationChoice::cubic ? ProjectorModel::rotate_cubic
                                                                     : ProjectorModel::rotate_linear;
    case ProjectorChoice::automatic:
      break;
  }
  if (projector.kernel) {
    const auto named = std::ranges::find(job.kinds, *projector.kernel, &ProjectorKind::name);
    return named == job.kinds.end() ? plain_model(problem) : named->model;
  }
  std::vector<ProjectorModel> models = rival_models(problem, whole, job);
  if (models.empty()) return plain_model(problem);
  models.insert(models.begin(), plain_model(problem));
  return quickest(models, problem, whole, job).model;
}

std::optional<std::string> advice_on_projector(const ProblemSpec& problem, double seconds,
                                               const PlannedJob& job) {
  const ProjectorChoice chosen = problem.projector.model.value_or(ProjectorChoice::fast);
  const bool is_default =
      chosen == (problem.requirements.needs_transpose ? ProjectorChoice::matched : ProjectorChoice::fast);
  if (!problem.is_reconstruction || !is_default || problem.projector.kernel) return std::nullopt;
  const std::optional<ScanGeometry> level = levelled_detector(problem.geometry, problem.grid);
  const Subproblem whole = whole_problem(level.value_or(problem.geometry), problem.grid);
  std::vector<ProjectorModel> models = rival_models(problem, whole, job);
  if (level) models.push_back(plain_model(problem));
  const double gain = seconds / quickest(models, problem, whole, job).seconds;
  if (!(gain >= 2)) return std::nullopt;
  return format_message("<<projector=auto>> would solve this about {:.0f} times as fast", gain);
}

double whole_iteration_seconds(const Plan& first_block, const Grid& grid) {
  return first_block.iteration_seconds() * static_cast<double>(grid.nz) /
         static_cast<double>(first_block.layout.slices().size());
}

}  // namespace strata::internal
