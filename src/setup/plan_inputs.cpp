#include "setup/plan_inputs.hpp"

#include <algorithm>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "mpi/transport.hpp"

namespace strata::internal {
namespace {

Bandwidths bandwidths_of(const ClusterConfig& cluster, bool has_gpu) {
  Bandwidths bandwidths = has_gpu ? kGpuBandwidths : kCpuBandwidths;
  const auto take_rate = [](double& rate, std::optional<double> given, const char* key) {
    if (given && *given <= 0) throw InputError("<<{}>> is not above 0. Give GB/s", key);
    if (given) rate = 1e9 * *given;
  };
  if (cluster.bandwidth) {
    take_rate(bandwidths.within_node, cluster.bandwidth->front(), "bandwidth");
    take_rate(bandwidths.between_nodes, cluster.bandwidth->back(), "bandwidth");
  }
  take_rate(bandwidths.host, cluster.host_bandwidth, "host-bandwidth");
  take_rate(bandwidths.scratch, cluster.scratch_bandwidth, "scratch-bandwidth");
  return bandwidths;
}

PlanConstraints constraints_of(const RunConfig& run, const Grid& grid) {
  const auto& first_slices = run.slabs.first_slices;
  if (!first_slices) return {run.view_groups, run.slabs.even, {}};
  std::vector<Index> cuts = first_slices->values();
  cuts.insert(cuts.begin(), 0);
  cuts.push_back(grid.nz);
  if (std::ranges::adjacent_find(cuts, std::greater_equal()) != cuts.end()) {
    throw InputError(
        "<<slabs>> is {}. Give the slices at which the second and later slabs begin, rising, from 1 to {}",
        first_slices->text(), grid.nz - 1);
  }
  return {run.view_groups, false, cuts};
}

/// Interpolation is bound by the multiprocessors, and the work for each voxel or pixel by the memory.
ProjectorKind on_card(ProjectorKind kind, Card card) {
  KernelSpeed& speed = kind.speed;
  for (double* rate : {&speed.forward, &speed.back}) *rate *= card.cycles / kH100.cycles;
  for (double* seconds : {&speed.seconds_per_voxel, &speed.seconds_per_pixel})
    *seconds *= kH100.memory_bandwidth / card.memory_bandwidth;
  return kind;
}

}  // namespace

Index usable_gpu_memory(Index free, Index ranks_on_gpu) {
  constexpr Index kReserve = Index{1}
                             << 30;  // for the libraries' own buffers, and for kernels as they are loaded
  return greater(free / ranks_on_gpu - kReserve, free / ranks_on_gpu / 2);
}

Hardware with_room_for_nccl(Hardware hardware) {
  // Small cards have slow links, for which NCCL makes few channels.
  hardware.gpu_memory -= lesser(nccl_buffer_bytes(hardware.ranks_per_node), hardware.gpu_memory / 8);
  return hardware;
}

Index usable_host_memory(Index free, Index ranks_on_node) { return free / 10 * 9 / ranks_on_node; }

Index planned_ranks(const ClusterConfig& cluster) {
  constexpr Index kMostRanks = 16384;
  const Index ranks = cluster.ranks.value_or(1);
  if (ranks < 1 || ranks > kMostRanks) throw InputError("<<ranks>> is {}. Give 1 to {}", ranks, kMostRanks);
  return ranks;
}

Index planned_ranks_per_node(const ClusterConfig& cluster, bool has_gpu) {
  constexpr Index kGpusPerNode = 4;
  if (cluster.ranks_per_node == 0) throw InputError("<<ranks-per-node>> is 0. Give 1 or more");
  const auto cores = greater<Index>(1, std::thread::hardware_concurrency());
  return lesser(planned_ranks(cluster), cluster.ranks_per_node.value_or(has_gpu ? kGpusPerNode : cores));
}

Machine machine_of(const Hardware& hardware, const RunConfig& run, const ClusterConfig& cluster) {
  const auto memory = bytes_in(run.memory);
  const auto host_memory = bytes_in(run.host_memory);
  const Index host = lesser(hardware.host_memory, host_memory.value_or(hardware.host_memory));
  const Index compute = hardware.has_gpu ? hardware.gpu_memory : host;
  Machine machine{lesser(compute, memory.value_or(compute)), host, hardware.ranks_per_node,
                  bandwidths_of(cluster, hardware.has_gpu)};
  if (hardware.has_gpu) {
    machine.bandwidths.memory *= hardware.card.memory_bandwidth / kH100.memory_bandwidth;
    constexpr Index kFileBuffers = Index{1} << 27;
    machine.host_memory -= lesser(kFileBuffers, machine.memory / 3);
  } else {
    // On the CPU both are the same memory. A user who offers scratch files means the limit on compute memory
    // to hold for all of it.
    machine.host_memory = run.scratch && !host_memory ? 0 : host - machine.memory;
  }
  return machine;
}

Planner planner_for(const ProblemSpec& problem, ProjectorModel model, const Subproblem& whole,
                    const std::vector<ProjectorKind>& kinds, const Hardware& hardware, const RunConfig& run,
                    const ClusterConfig& cluster) {
  const ProjectorConfig& projector = problem.projector;
  const Machine machine = machine_of(hardware, run, cluster);
  if (problem.loading_bytes >= machine.memory) {
    throw InputError(
        "correcting the views takes {}, and a rank has {}. Allow more with <<memory>>, use fewer pixels with "
        "<<bin>> or <<columns>>, or weaken <<paganin>> or leave out <<rings>>",
        format_bytes(problem.loading_bytes), format_bytes(machine.memory));
  }
  return {whole, problem.requirements,
          on_card(choose_projector(kinds, whole, model, projector.precision.value_or(Precision::automatic),
                                   projector.kernel),
                  hardware.card),
          machine, constraints_of(run, problem.grid)};
}

std::string memory_text(const Plan& plan, const Grid& grid) {
  std::string text = format_bytes(plan.most(&RankCost::memory_bytes)) +
                     (plan.ranks.size() > 1 ? " on the fullest rank" : "");
  if (const Index slices = plan.layout.slices().size(); slices < grid.nz)
    text += fmt::format(", for blocks of {} from file to file", counted(slices, "slice"));
  if (plan.layout.storage.packs) text += ", with the scan in 16 bits";
  if (plan.layout.storage.place != Place::compute) {
    text += fmt::format(", streaming {} from {}", format_bytes(plan.most(&RankCost::streamed_bytes)),
                        plan.layout.storage.place == Place::host ? "the host" : "scratch files");
  }
  return text;
}

std::optional<std::string> obstacle_to(const Plan& plan, const Machine& machine, const RunConfig& run) {
  if (plan.layout.storage.place != Place::scratch || run.scratch) return std::nullopt;
  return format_message(
      "a rank's arrays take {}, which do not fit in its {} of memory{}. Give <<scratch>> a folder to stream "
      "from, allow more memory, or use more ranks ('strata plan' says how many)",
      format_bytes(plan.most(&RankCost::streamed_bytes)), format_bytes(machine.memory),
      machine.host_memory > 0 ? fmt::format(", or in {} more on the host", format_bytes(machine.host_memory))
                              : "");
}

}  // namespace strata::internal
