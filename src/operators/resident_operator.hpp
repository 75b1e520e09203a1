// A rank's operator for arrays in compute memory: a stage is one tile.
#pragma once

#include "kernels/common/projector.hpp"
#include "operators/operator.hpp"
#include "operators/store.hpp"

namespace strata {

class ResidentOperator final : public LocalOperator {
 public:
  ResidentOperator(Store& store, const ProjectorKind& kind, const Subproblem& part, const Stages& stages);

  void forward(Range views, const Array& volume, Array& scan, const Step& finish) override;
  void back(Range views, Range slices, const Array& scan, Array& volume, const Weights& weights,
            const Step& finish) override;

 private:
  Store& store_;
  Range slab_;
  Range rows_;
  std::unique_ptr<Projector> projector_;  ///< null if there is nothing to project
};

}  // namespace strata
