// Computes the memory, the traffic and the time of one rank's part of a job. Memory and traffic are counted
// exactly as the rank will allocate and send them. Time is an estimate, from the kernels' measured speeds and
// the machine's bandwidths.
#pragma once

#include "kernels/common/projectors/projector.hpp"
#include "mpi/exchange.hpp"
#include "planning/layout.hpp"
#include "planning/machine.hpp"
#include "planning/timeline.hpp"
#include "planning/workload.hpp"
#include "solvers/linear_system.hpp"

namespace strata::internal {

/// The sizes of one rank's part of the problem.
struct LocalExtent {
  Range slab;  ///< these three are what the rank projects
  Range rows;
  Index views = 0;
  Range own_slices;  ///< and these are what it owns
  Index own_rows = 0;
  Index own_views = 0;
  ExchangeSize row_exchange{};
  ExchangeSize merge{};       ///< of all parts together
  ExchangeSize last_merge{};  ///< of the last part alone

  static LocalExtent of(const Share& share) {
    return {share.slab,
            share.rows,
            share.view_count(),
            share.own.slab,
            share.own.rows.size(),
            share.own.view_count()};
  }
};

struct RankCost {
  Index memory_bytes = 0;    ///< compute memory
  Index streamed_bytes = 0;  ///< in host memory or in scratch files
  Index traffic_bytes = 0;   ///< sent in one iteration
  Times times;
  Times link_times;  ///< the parts of `times` that are spent on the links between ranks
};

class CostModel {
 public:
  /// It keeps a reference to `ownership`.
  CostModel(const Subproblem& whole, const Requirements& requirements, ProjectorKind kind,
            const Machine& machine, const Ownership& ownership);

  const Workload& workload() const { return workload_; }
  const Machine& machine() const { return machine_; }
  const ProjectorKind& kind() const { return kind_; }
  const Requirements& requirements() const { return requirements_; }
  const Coverage& coverage() const { return coverage_; }
  const Grid& grid() const { return grid_; }
  Index columns() const { return scan_.columns; }
  Index slice_size() const { return grid_.extent().plane_size(); }

  /// Messages are packed, and scans may be, where the kernel rounds its input to half precision anyway.
  bool packs_messages() const { return !kind_.full_precision; }
  bool may_pack_arrays() const { return packs_messages() && requirements_.rounded_scans > 0; }

  /// Estimates the part of a rank that projects `slab`, from a sample of the views. It is quick enough for
  /// trying many slabs.
  LocalExtent estimate(const Schedule& schedule, Range slab) const;
  /// The same, if the rank's rows and views are known.
  LocalExtent estimate(const Schedule& schedule, Range slab, Range rows, Index views) const;

  /// The most views of one subset that any of `groups` view groups has.
  Index group_views(Index groups) const { return most_views_in_share(largest_subset_, groups); }

  /// The most views in one of a group's batches.
  Index batch_views(const Schedule& schedule, const LocalExtent& local) const;
  /// The size of a buffer that holds the shadow of any one stage.
  Extent shadow_extent(const Schedule& schedule, const LocalExtent& local) const;
  Exchange::Buffers exchange_buffers(const Schedule& schedule, const LocalExtent& local) const;

  TileLimits limits(const Schedule& schedule, const LocalExtent& local) const;
  /// All the compute memory that the rank allocates.
  Index memory_bytes(const Schedule& schedule, const LocalExtent& local) const;
  /// The size of those of the solver's and the operator's arrays that are outside compute memory.
  Index streamed_bytes(const Schedule& schedule, const LocalExtent& local) const {
    return array_bytes(schedule, local, false);
  }
  RankCost cost(const Schedule& schedule, const LocalExtent& local) const;

 private:
  Index array_bytes(const Schedule& schedule, const LocalExtent& local, bool in_compute_memory) const;

  Grid grid_;
  Extent scan_;
  Index largest_subset_ = 0;
  bool z_drives_;
  Requirements requirements_;
  ProjectorKind kind_;
  Machine machine_;
  Coverage coverage_;
  Workload workload_;
  const Ownership& ownership_;
};

}  // namespace strata::internal
