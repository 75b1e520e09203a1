// Chooses the projector model of a problem. With `auto`, it plans the job with each model that is about as
// near the truth as `fast`, and takes the quickest. docs/geometry.md says which those are.
#pragma once

#include "setup/plan_inputs.hpp"

namespace strata::internal {

/// The job that a model is chosen for.
struct PlannedJob {
  const std::vector<ProjectorKind>& kinds;
  Hardware hardware;
  const RunConfig& run;
  const ClusterConfig& cluster;
  Index ranks;
};

/// `whole` is the problem's geometry and grid. Throws an InputError if the options contradict each other.
ProjectorModel choose_model(const ProblemSpec& problem, const Subproblem& whole, const PlannedJob& job);

/// A line for the log, if `auto` would be at least twice as fast as the `seconds` an iteration that the
/// problem's own projector is expected to take.
std::optional<std::string> advice_on_projector(const ProblemSpec& problem, double seconds,
                                               const PlannedJob& job);

/// The expected time of an iteration of the whole grid, from the plan of its first block.
double whole_iteration_seconds(const Plan& first_block, const Grid& grid);

}  // namespace strata::internal
