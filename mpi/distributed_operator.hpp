// Applies the system matrix of the whole problem, by joining each rank's LocalOperator to the others.
//
// A solver's arrays hold only what the rank owns, but the rank projects a whole slab and its whole shadow.
// This class therefore keeps the one copy of the slab, and the shadows of two stages. The row exchange moves
// lines between a shadow and their owners, and the merge does the same for the slab's slices. task_order.hpp
// shows how they overlap with the projections.
#pragma once

#include <set>

#include "core/profile.hpp"
#include "mpi/decomposition.hpp"
#include "mpi/exchange.hpp"
#include "mpi/task_order.hpp"
#include "operators/array_storage.hpp"
#include "operators/operator.hpp"

namespace strata::internal {

/// All that one rank projects and exchanges.
struct RankSchedule {
  struct Stage {
    Range views;  ///< positions among the views that the rank projects
    std::vector<Round> rounds;
  };

  struct Part {
    Range slices;  ///< counted from the slab's first
    std::vector<Round> rounds;
  };

  Overlap overlap;            ///< for one ordered subset
  std::vector<Stage> stages;  ///< of one subset after another
  std::vector<Part> parts;
  Extent slab;
  Extent shadow;  ///< of each buffer
  Exchange::Buffers buffers;
  bool packs_messages = false;
  AdjacentRanks adjacent;

  /// The ranks that this one exchanges with, leaving out halos.
  std::set<int> peers() const;
};

class DistributedOperator final : public Operator {
 public:
  /// The roles of the operator's own arrays. A shadow is resident unless all arrays are streamed.
  static constexpr Role kSlabRole{Role::projected_volume};
  static Role shadow_role(const StorageShape& shape) {
    return {shape.streams ? Role::rounded_scan : Role::volume};
  }

  /// It keeps a reference to `schedule`. `transport` may be null if the rank has no peers.
  DistributedOperator(ArrayStorage& storage, std::unique_ptr<LocalOperator> local,
                      const RankSchedule& schedule, Transport* transport, Profile& profile);

  void forward(const Array& volume, Array& scan, const BlockOp& finish) override;
  void back(Subset subset, const Array& scan, Array& volume, const Weights& weights,
            const BlockOp& finish) override;
  void forward_and_back(Subset subset, const Array& from, Array& scan, const BlockOp& finish_scan, Array& to,
                        const Weights& weights, const BlockOp& finish_volume) override;
  void fetch_slice(const Array& volume, Side side, Array& halo) override;

 private:
  /// The arguments of a call. Those of a direction that it does not go in are null.
  struct Call {
    std::span<const RankSchedule::Stage> stages;
    const Array* from = nullptr;
    Array* projection = nullptr;
    BlockOp finish_scan{};
    const Array* scan = nullptr;
    Array* to = nullptr;
    Weights weights{};
    BlockOp finish_volume{};
  };

  std::span<const RankSchedule::Stage> stages_of(Subset subset) const;
  void run(const Call& call, Directions directions);
  void project_forward(const Call& call, const Task& task);
  void project_back(const Call& call, const Task& task);
  void exchange(Queue& queue, const Call& call, const Task& task);
  Portion portion_of(const Call& call, const Task& task) const;

  std::future<void> start(Phase phase, const AsyncWorker::Job& job);
  void await(std::future<void>& job);
  int worker_number() const { return storage_.shape().workers - 1; }

  ArrayStorage& storage_;
  std::unique_ptr<LocalOperator> local_;
  const RankSchedule& schedule_;
  Transport* transport_;
  Profile& profile_;
  std::optional<Array> slab_;
  std::vector<Array> shadows_;
  Exchange exchange_;
};

}  // namespace strata::internal
