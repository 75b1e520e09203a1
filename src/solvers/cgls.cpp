#include "solvers/cgls.hpp"

#include "core/profile.hpp"

namespace strata {

Cgls::Cgls(LinearSystem given, const IterativeSettings& settings)
    : IterativeSolver(std::move(given), settings),
      direction_(system().make_volume()),
      gradient_(system().make_volume()),
      residual_(system().make_scan()) {}

void Cgls::prepare(Array& measured) {
  constexpr double kSquaredRounding = 1e-14;
  set_measured(measured);
  for (Array* array : {&volume(), &direction_, &gradient_}) store().fill(*array, 0);
  least_gain_ = kSquaredRounding * misfit_of_zero();
}

void Cgls::start(Start from) {
  if (from == Start::volume) store().visit(volume(), Access::update, confine({}));
  from == Start::zero ? store().fill(projection(), 0) : projector().forward(volume(), projection(), {});
  advance_residual(measured(), 1);
}

double Cgls::iterate() {
  const TraceRange range("iteration");
  const double damping = std::pow(settings().damping * system().part.grid.voxel, 2);

  // s = A^T w r - damping x
  projector().back(kAllViews, projection(), gradient_, {}, [&](const Piece& piece) {
    run_on_voxels(piece, FinishGradient{piece.values, piece.beside(volume()), static_cast<float>(damping),
                                        system().mask_of(piece, settings().circular_mask)});
  });
  const double norm = std::sqrt(take_voxel_sums(1)[0]);

  // p = s + (|s| / |s before|)^2 p
  const auto kept = static_cast<float>(gradient_norm_ > 0 ? norm / gradient_norm_ : 0);
  gradient_norm_ = norm;
  store().visit(direction_, Access::update, [&](const Piece& piece) {
    run_on_voxels(piece, TurnDirection{piece.values, piece.to_change(gradient_), piece.beside(volume()),
                                       norm > 0 ? static_cast<float>(1 / norm) : 0, kept});
  });
  const auto in_volume = take_voxel_sums(2);

  // The step is the exact minimum along p. Unlike |s|^2 / |A p|^2, that never climbs, whatever the rounding.
  projector().forward(direction_, projection(), [&](const Piece& piece) {
    run_on_rays(piece, Rows::owned,
                MeasureDirection{piece.values, piece.beside(residual_), measurements(piece)});
  });
  const auto in_scan = take_ray_sums(2);
  const double curvature = in_scan[0] + damping * in_volume[0];
  const double slope = in_scan[1] - damping * in_volume[1];
  // The slope is |s| too. Once the two disagree, the gradient is mostly the projectors' error, and steps
  // along it would only grow what the scan cannot see.
  const double step = std::abs(slope - norm) >= norm / 2 ? 0 : slope / curvature;
  converged_ = step * slope <= least_gain_ ? 1 : 0;

  // x += step p, and r -= step A p
  store().visit(volume(), Access::update, [&](const Piece& piece) {
    piece.run(AddScaled{piece.values, piece.beside(direction_), static_cast<float>(step)});
  });
  const double misfit_before = misfit_;
  advance_residual(residual_, step);
  return misfit_before;
}

void Cgls::advance_residual(const Array& from, double step) {
  store().visit(projection(), Access::update, [&](const Piece& piece) {
    run_on_rays(piece, Rows::all,
                AdvanceResidual{piece.to_change(residual_), piece.values, piece.beside(from),
                                measurements(piece), static_cast<float>(step)});
  });
  misfit_ = take_ray_sums(1)[0];
}

SolverState Cgls::state() {
  return {{{"volume", &volume()}, {"direction", &direction_}},
          {{"gradient_norm", &gradient_norm_}, {"converged", &converged_}}};
}

}  // namespace strata
