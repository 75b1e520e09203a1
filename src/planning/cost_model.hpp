// What one rank's part costs. Memory and traffic are counted as the rank will allocate and send them; time is
// an estimate.
#pragma once

#include "kernels/common/projector.hpp"
#include "mpi/exchange_plan.hpp"
#include "planning/layout.hpp"
#include "planning/machine.hpp"
#include "planning/timeline.hpp"
#include "planning/workload.hpp"
#include "solvers/linear_system.hpp"

namespace strata {

/// The sizes of a rank's part.
struct Holding {
  Range slab;
  Range rows;
  Index views = 0;
  ExchangeSize exchange;
};

struct RankCost {
  Index memory_bytes = 0;    ///< compute memory
  Index streamed_bytes = 0;  ///< on the host or in scratch files
  Index traffic_bytes = 0;   ///< sent in one iteration
  Times times;
  double row_link_seconds = 0;  ///< the part of times.rows that the links take
};

class CostModel {
 public:
  CostModel(const Subproblem& whole, const Needs& needs, ProjectorKind kind, const Machine& machine);

  const Workload& workload() const { return workload_; }
  const Machine& machine() const { return machine_; }
  const ProjectorKind& kind() const { return kind_; }
  const Needs& needs() const { return needs_; }
  const Coverage& coverage() const { return coverage_; }
  Extent scan_extent(const Holding& holding) const {
    return {holding.views, holding.rows.size(), scan_.columns};
  }
  Index slice_size() const { return grid_.extent().plane_size(); }

  /// Quick, for trying many slabs.
  Holding estimate(const Schedule& schedule, Range slab) const;

  /// The most views that a group has of one subset.
  Index group_views(Index groups) const { return most_views_in_share(largest_subset_, groups); }

  /// The most views in one of a group's batches.
  Index batch_views(const Schedule& schedule, const Holding& holding) const;

  TileLimits limits(const Schedule& schedule, const Holding& holding) const;
  Index memory_bytes(const Schedule& schedule, const Holding& holding) const;
  Index array_bytes(const Holding& holding) const;
  RankCost cost(const Schedule& schedule, const Holding& holding) const;

 private:
  double streaming_bandwidth(const Schedule& schedule) const {
    return schedule.store.place == Place::host ? machine_.bandwidths.host : machine_.bandwidths.scratch;
  }
  Times projection_times(const Schedule& schedule, const Holding& holding, const TileLimits& tiles) const;
  Times streaming_times(const Schedule& schedule, const Holding& holding, const TileLimits& tiles,
                        Times times) const;

  Grid grid_;
  Extent scan_;
  Index largest_subset_ = 0;
  bool z_drives_;
  Needs needs_;
  ProjectorKind kind_;
  Machine machine_;
  Coverage coverage_;
  Workload workload_;
};

}  // namespace strata
