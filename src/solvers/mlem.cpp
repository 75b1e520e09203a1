#include "solvers/mlem.hpp"

namespace strata::internal {

Requirements Mlem::requirements(const IterativeSettings& settings) {
  Requirements requirements = shared_requirements(settings, StepSize::by_coverage);
  requirements.volumes += 1;
  requirements.operands = 2;
  requirements.volume_passes += 6 * settings.subsets;
  return requirements;
}

Mlem::Mlem(LinearSystem given, const IterativeSettings& settings)
    : SubsetSolver(std::move(given), settings, StepSize::by_coverage), update_(system().make_volume()) {}

void Mlem::prepare(Array& measured) {
  SubsetSolver::prepare(measured);
  storage().fill(update_, 0);
}

void Mlem::start(Start from) {
  // A multiplicative update cannot move a voxel away from zero, and a starting volume may be zero or negative
  // anywhere.
  constexpr double kLeastShare = 0.02;
  if (from == Start::volume) raise_volume(kLeastShare);
  volume_is_zero_ = from == Start::zero;
}

double Mlem::iterate() {
  if (std::exchange(volume_is_zero_, false)) {
    const double misfit = raise_volume(1);
    if (settings().subsets == 1) return misfit;
  }
  return SubsetSolver::iterate();
}

double Mlem::raise_volume(double share) {
  storage().visit(projection(), Access::write, [&](const BlockView& block) {
    block.run(Fill{block.values, 0});
    run_on_rays(block, WeighResidual{block.values, block.operand(measured()), 0});
  });
  projector().back(kAllViews, projection(), update_, {}, [&](const BlockView& block) {
    block.run(RaiseTo{block.values, block.mutable_operand(volume()), weights().for_block(block),
                      static_cast<float>(share / static_cast<double>(settings().subsets))});
  });
  storage().visit(volume(), Access::update, confine(weights()));
  return take_sums(1)[0];
}

void Mlem::step(Index subset) {
  projector().forward_and_back(
      subset, volume(), projection(),
      [&](const BlockView& block) {
        run_on_rays(block,
                    WeighRatio{block.values, block.operand(measured()), block.extent, rings(system().model)});
      },
      update_, {},
      [&](const BlockView& block) {
        block.run(MultiplyBy{block.values, block.mutable_operand(volume()), weights().for_block(block),
                             settings().bounds});
      });
}

}  // namespace strata::internal
