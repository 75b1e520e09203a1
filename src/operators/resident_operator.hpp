// Applies a rank's block of the system matrix to arrays that are in compute memory. Each stage is projected
// as one tile.
#pragma once

#include "kernels/common/projectors/projector.hpp"
#include "operators/array_storage.hpp"
#include "operators/operator.hpp"

namespace strata::internal {

class ResidentOperator final : public LocalOperator {
 public:
  ResidentOperator(ArrayStorage& storage, const ProjectorKind& kind, const Subproblem& part,
                   const std::vector<Range>& stages);

  void forward(const Portion& portion, const Array& volume, Array& scan, const BlockOp& finish) override;
  void back(const Portion& portion, const Array& scan, Array& volume, const Weights& weights,
            const BlockOp& finish) override;

 private:
  ArrayStorage& storage_;
  Range slab_;
  Range rows_;
  std::unique_ptr<Projector> projector_;  ///< null if there is nothing to project
};

}  // namespace strata::internal
