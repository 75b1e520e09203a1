// Sets up one rank's part of a block of slices as the plan lays it out: its views, rows and slab, the storage
// for its arrays, and the projection operator that joins it to the other ranks.
#pragma once

#include "mpi/distributed_operator.hpp"
#include "operators/strided_array.hpp"
#include "runtime/job_plan.hpp"

namespace strata::internal {

class DistributedProblem {
 public:
  /// Collective. It connects the ranks. With `emulated_rank`, it is that rank of the plan, without any peers.
  DistributedProblem(JobPlan& plan, Range slices, std::optional<Index> emulated_rank = std::nullopt);

  Session& session() const { return plan_.session(); }
  const JobPlan& plan() const { return plan_; }
  Index view_groups() const { return layout_.process_grid.view_groups; }
  Range slices() const { return layout_.slices(); }
  const Share& share() const { return share_; }
  const Subproblem& part() const { return part_; }
  ArrayStorage& storage() { return *storage_; }
  const GridLinks& links() const { return *links_; }
  const std::vector<std::uint8_t>& owned_rows() const { return exchange_.owned_rows; }

  /// The planned memory that is still free while `held` is the rank's only array.
  Index spare_bytes(const Array& held) const;

  /// The size of each of the two buffers between an array and a file. They come on top of the planned memory.
  Index file_buffer_bytes() const { return plan_.cost_model().machine().memory / 32; }

  /// Collective. The first call makes the operator, so data that is loaded before it has more memory to use.
  LinearSystem system();

  /// All ranks of a slab hold all of it, so each writes only these slices, counted from the slab's first.
  Range slices_to_write() const {
    return even_share({0, share_.slab.size()}, layout_.process_grid.view_groups,
                      layout_.process_grid.group_of(rank_));
  }

  using TakeSlices = std::function<void(Index first, const StridedArray& slices)>;

  /// Collective. Gives each slice of `volume` to `take` on one rank, and throws if a value is not finite. The
  /// slices are on the host, unless they may stay on the device.
  void hand_over(const Array& volume, const TakeSlices& take, bool may_stay_on_device = false) const;

  /// Calls `visit(block, offset)` for each run of rows that this rank owns, among the views that it holds at
  /// `positions`. `offset` is the run's place in the whole scan.
  void for_each_owned_run(Range positions, const std::function<void(Block, Index)>& visit) const;

 private:
  void connect();
  void make_operator();
  LocalExtent local_extent() const { return {share_.slab, share_.rows, share_.view_count(), exchange_size_}; }

  const JobPlan& plan_;
  Layout layout_;
  Index rank_;
  Share share_;
  Subproblem part_;
  std::vector<Index> view_numbers_;
  ExchangeSize exchange_size_;
  ExchangePlan exchange_;
  std::optional<GridLinks> links_;
  Buffer<std::uint8_t> owned_rows_;
  std::optional<ArrayStorage> storage_;
  std::optional<DistributedOperator> operator_;
  Index operator_bytes_ = 0;
};

}  // namespace strata::internal
