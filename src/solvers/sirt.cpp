#include "solvers/sirt.hpp"

namespace strata {

Needs Sirt::needs(const IterativeSettings& settings) {
  Needs needs = shared_needs(settings, Steps::by_coverage);
  needs.volume_passes += (settings.subsets - 1) * (settings.bounds.limit() ? 4 : 2);
  return needs;
}

void Sirt::start(Start from) {
  SubsetSolver::start(from);
  volume_is_zero_ = from == Start::zero;
}

void Sirt::step(Index subset) {
  const auto weigh = [&](const Piece& piece, Rows rows) {
    run_on_rays(piece, rows, WeighResidual{piece.values, piece.beside(measured()), -INFINITY});
  };
  const Step bound = settings().bounds.limit() ? confine(weights()) : Step();
  if (std::exchange(volume_is_zero_, false) && settings().subsets == 1) {
    store().visit(projection(), Access::write, [&](const Piece& piece) {
      piece.run(Fill{piece.values, 0});
      weigh(piece, Rows::all);
    });
    return projector().back(subset, projection(), volume(), weights(), bound);
  }
  projector().forward_and_back(
      subset, volume(), projection(), [&](const Piece& piece) { weigh(piece, Rows::owned); }, volume(),
      weights(), bound);
}

}  // namespace strata
