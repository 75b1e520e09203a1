#include "solvers/sirt.hpp"

namespace strata::internal {

Requirements Sirt::requirements(const IterativeSettings& settings) {
  Requirements requirements = shared_requirements(settings, StepSize::by_coverage);
  requirements.volume_passes += (settings.subsets - 1) * (settings.bounds.limit() ? 4 : 2);
  return requirements;
}

void Sirt::start(Start from) {
  SubsetSolver::start(from);
  volume_is_zero_ = from == Start::zero;
}

void Sirt::step(Index subset) {
  const BlockOp weigh = [&](const BlockView& block) {
    run_on_rays(block, WeighResidual{block.values, block.operand(measured()), -INFINITY});
  };
  const BlockOp bound = settings().bounds.limit() ? confine(weights()) : BlockOp();
  if (std::exchange(volume_is_zero_, false) && settings().subsets == 1) {
    storage().visit(projection(), Access::write, [&](const BlockView& block) {
      block.run(Fill{block.values, 0});
      weigh(block);
    });
    return projector().back(subset, projection(), volume(), weights(), bound);
  }
  projector().forward_and_back(subset, volume(), projection(), weigh, volume(), weights(), bound);
}

}  // namespace strata::internal
