#include "solvers/mlem.hpp"

namespace strata {

Needs Mlem::needs(const IterativeSettings& settings) {
  Needs needs = shared_needs(settings, Steps::by_coverage);
  needs.volumes += 1;
  needs.operands = 2;
  needs.volume_passes += 6 * settings.subsets;
  return needs;
}

Mlem::Mlem(LinearSystem given, const IterativeSettings& settings)
    : SubsetSolver(std::move(given), settings, Steps::by_coverage), update_(system().make_volume()) {}

void Mlem::prepare(Array& measured) {
  SubsetSolver::prepare(measured);
  store().fill(update_, 0);
}

void Mlem::start(Start from) {
  // A product never leaves zero, and a start may be zero or negative anywhere.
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
  store().visit(projection(), Access::write, [&](const Piece& piece) {
    piece.run(Fill{piece.values, 0});
    run_on_rays(piece, Rows::all, WeighResidual{piece.values, piece.beside(measured()), 0});
  });
  projector().back(kAllViews, projection(), update_, {}, [&](const Piece& piece) {
    piece.run(RaiseTo{piece.values, piece.to_change(volume()), weights().beside(piece),
                      static_cast<float>(share / static_cast<double>(settings().subsets))});
  });
  store().visit(volume(), Access::update, confine(weights()));
  return take_ray_sums(1)[0];
}

void Mlem::step(Index subset) {
  projector().forward_and_back(
      subset, volume(), projection(),
      [&](const Piece& piece) {
        run_on_rays(piece, Rows::owned, WeighRatio{piece.values, piece.beside(measured())});
      },
      update_, {},
      [&](const Piece& piece) {
        piece.run(
            MultiplyBy{piece.values, piece.to_change(volume()), weights().beside(piece), settings().bounds});
      });
}

}  // namespace strata
