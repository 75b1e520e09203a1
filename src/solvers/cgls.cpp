#include "solvers/cgls.hpp"

#include "core/profile.hpp"

namespace strata::internal {

Cgls::Cgls(LinearSystem given, const IterativeSettings& settings)
    : IterativeSolver(std::move(given), settings, Role::volume),
      direction_(system().make_volume({Role::projected_volume})),
      gradient_(system().make_volume()),
      residual_(system().make_scan(Role::exact_scan)) {}

void Cgls::prepare(Array& measured) {
  constexpr double kSquaredRounding = 1e-14;
  set_measured(measured);
  for (Array* array : {&volume(), &direction_, &gradient_}) storage().fill(*array, 0);
  least_gain_ = kSquaredRounding * misfit_of_zero();
}

void Cgls::start(Start from) {
  if (from == Start::volume) storage().visit(volume(), Access::update, confine({}));
  from == Start::zero ? storage().fill(projection(), 0) : projector().forward(volume(), projection(), {});
  advance_residual(measured(), 1);
}

double Cgls::iterate() {
  const TraceRange range("iteration");
  const double damping = std::pow(settings().damping * system().part.grid.voxel, 2);

  // s = A^T w r - damping x
  projector().back(kAllViews, projection(), gradient_, {}, [&](const BlockView& block) {
    run_on_voxels(block, FinishGradient{block.values, block.operand(volume()), static_cast<float>(damping),
                                        system().mask_of(block, settings().circular_mask)});
  });
  const double norm = std::sqrt(take_sums(1)[0]);

  // p = s + (|s| / |s before|)^2 p
  const auto kept = static_cast<float>(gradient_norm_ > 0 ? norm / gradient_norm_ : 0);
  gradient_norm_ = norm;
  storage().visit(direction_, Access::update, [&](const BlockView& block) {
    run_on_voxels(block,
                  UpdateDirection{block.values, block.mutable_operand(gradient_), block.operand(volume()),
                                  norm > 0 ? static_cast<float>(1 / norm) : 0, kept});
  });
  const auto in_volume = take_sums(2);

  // The step goes to the exact minimum along p. Unlike the textbook step |s|^2 / |A p|^2, it never raises the
  // objective, whatever the rounding.
  projector().forward(direction_, projection(), [&](const BlockView& block) {
    run_on_rays(block, MeasureDirection{block.values, block.operand(residual_), measurements(block)});
  });
  const auto in_scan = take_sums(2);
  const double curvature = in_scan[0] + damping * in_volume[0];
  const double slope = in_scan[1] - damping * in_volume[1];
  // In exact arithmetic the slope equals |s|. Once the two disagree, the gradient is mostly the projectors'
  // error, and steps along it would only grow components that the scan does not constrain.
  const double step = std::abs(slope - norm) >= norm / 2 ? 0 : slope / curvature;
  converged_ = step * slope <= least_gain_ ? 1 : 0;

  // x += step p, and r -= step A p
  storage().visit(volume(), Access::update, [&](const BlockView& block) {
    block.run(AddScaled{block.values, block.operand(direction_), static_cast<float>(step)});
  });
  const double misfit_before = misfit_;
  advance_residual(residual_, step);
  return misfit_before;
}

void Cgls::advance_residual(const Array& from, double step) {
  storage().visit(projection(), Access::update, [&](const BlockView& block) {
    run_on_rays(block, AdvanceResidual{block.mutable_operand(residual_), block.values, block.operand(from),
                                       measurements(block), static_cast<float>(step)});
  });
  misfit_ = take_sums(1)[0];
}

SolverState Cgls::state() {
  return {{{"volume", &volume()}, {"direction", &direction_}},
          {{"gradient_norm", &gradient_norm_}, {"converged", &converged_}}};
}

}  // namespace strata::internal
