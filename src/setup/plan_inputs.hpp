// Turns the request and the hardware into what the planner takes: a machine, a projector and the user's
// constraints. Each function throws an InputError for bad input.
#pragma once

#include "kernels/common/backend/card.hpp"
#include "planning/planner.hpp"
#include "setup/problem_spec.hpp"

namespace strata::internal {

/// The bytes that are free for one rank, less a reserve.
struct Hardware {
  bool has_gpu = false;
  Index gpu_memory = 0;
  Index host_memory = 0;
  Index ranks_per_node = 1;
  Card card = kH100;
};

/// One rank's share of the `free` bytes, which leaves room for libraries and the system.
Index usable_gpu_memory(Index free, Index ranks_on_gpu);
Index usable_host_memory(Index free, Index ranks_on_node);

/// Takes off the GPU memory that NCCL needs for its own buffers.
Hardware with_room_for_nccl(Hardware hardware);

/// The ranks of a job that is only planned or emulated, and how many of them a node has.
Index planned_ranks(const ClusterConfig& cluster);
Index planned_ranks_per_node(const ClusterConfig& cluster, bool has_gpu);

/// The limits in `run` can only lower the memory that `hardware` has. `cluster` may set the links' rates.
Machine machine_of(const Hardware& hardware, const RunConfig& run, const ClusterConfig& cluster = {});

/// Makes the planner for `problem`. It keeps a reference to `whole`, which is the problem's geometry and
/// grid. `kinds` are the back end's projectors, of which it takes the fastest of `model` that serves.
Planner planner_for(const ProblemSpec& problem, ProjectorModel model, const Subproblem& whole,
                    const std::vector<ProjectorKind>& kinds, const Hardware& hardware, const RunConfig& run,
                    const ClusterConfig& cluster);

/// One line on where a plan keeps its arrays.
std::string memory_text(const Plan& plan, const Grid& grid);

/// A message that says why `plan` cannot run, if it needs a scratch folder and `run` names none.
std::optional<std::string> obstacle_to(const Plan& plan, const Machine& machine, const RunConfig& run);

}  // namespace strata::internal
