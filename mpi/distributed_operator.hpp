// The projector pair of the whole problem, made from one rank's pair and two exchanges.
#pragma once

#include "core/profile.hpp"
#include "kernels/common/operator.hpp"
#include "mpi/exchange_plan.hpp"
#include "mpi/transport.hpp"

namespace strata {

/// A rank's links along both directions of the process grid. Making them is collective.
class GridLinks {
 public:
  GridLinks(Backend& backend, const Communicator& world, ProcessGrid process_grid, TransportKind kind);

  /// To the other slabs of this view group, numbered by slab; null if there are none.
  Transport* across_slabs() const { return across_slabs_.get(); }

  /// To the other view groups of this slab; null if there are none.
  Transport* across_groups() const { return across_groups_.get(); }

  bool in_first_group() const { return same_slab_.rank() == 0; }

 private:
  Communicator same_group_;
  Communicator same_slab_;
  std::unique_ptr<Transport> across_slabs_;
  std::unique_ptr<Transport> across_groups_;
};

/// Every rank that holds a row or a voxel ends up with its complete value. Both calls are collective.
class DistributedOperator final : public Operator {
 public:
  static Index workspace(const ExchangePlan& plan) { return bytes_of<float>(2 * plan.buffer_floats); }

  DistributedOperator(Backend& backend, std::unique_ptr<Operator> local, const ExchangePlan& plan,
                      const GridLinks& links, Profile& profile);

  void forward(const Field& volume, Field& scan) override;
  void back(const Field& scan, Field& volume, const VoxelWeights& weights) override;

 private:
  void sum_shared_rows(const std::vector<Transfer>& round, Field& scan);

  template <class Work>
  void timed(Phase phase, Work work) {
    backend_.synchronize();
    profile_.measure(phase, [&] {
      work();
      backend_.synchronize();
    });
  }

  Backend& backend_;
  std::unique_ptr<Operator> local_;
  const ExchangePlan& plan_;
  const GridLinks& links_;
  Profile& profile_;
  Buffer<int> view_table_;
  Buffer<float> outgoing_;
  Buffer<float> incoming_;
};

}  // namespace strata
