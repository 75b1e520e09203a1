#include "solvers/total_variation.hpp"

#include <fmt/core.h>

namespace strata {
namespace {

constexpr Index kAscents = 3;

Array make_halo(const LinearSystem& system) {
  return system.store.make({1, system.part.grid.ny, system.part.grid.nx});
}

}  // namespace

Needs TotalVariation::needs(const IterativeSettings& settings) {
  Needs needs = shared_needs(settings, Steps::by_curvature);
  needs.volumes += 4;
  needs.halos = 3;
  needs.operands = 9;
  needs.volume_passes += settings.subsets * (14 * kAscents + 9);
  needs.halo_exchanges = settings.subsets * kAscents;
  needs.separates = false;
  return needs;
}

TotalVariation::TotalVariation(LinearSystem given, const IterativeSettings& settings)
    : SubsetSolver(std::move(given), settings, Steps::by_curvature),
      dual_{system().make_volume(), system().make_volume(), system().make_volume()},
      primal_(system().make_volume()),
      dual_halo_(make_halo(system())),
      primal_halo_(make_halo(system())),
      weights_halo_(make_halo(system())) {}

void TotalVariation::prepare(Array& measured) {
  SubsetSolver::prepare(measured);
  for (Array& component : dual_) store().fill(component, 0);
  projector().fetch_slice(*weights().slices, Side::after, weights_halo_);
  find_strength();
}

void TotalVariation::start(Start from) {
  SubsetSolver::start(from);
  projector().fetch_slice(dual_[2], Side::before, dual_halo_);
}

/// The penalty has to outweigh the noise in the gradient A^T w (b - A x), whose variance in a voxel is that
/// of sqrt(w) b, times w, times the sum of the voxel's squared weights in A.
void TotalVariation::find_strength() {
  constexpr int kPasses = 4;
  constexpr double kCeiling = 2.5;         // times the mean
  constexpr double kMeanOfNormal = 0.778;  // |n|, so cut off
  constexpr double kOverNoise = 0.85;
  std::array<double, kMaxSums> sums{};
  double mean_noise = INFINITY;
  for (int pass = 0; pass < kPasses; ++pass) {
    store().visit(measured(), Access::read, [&](const Piece& piece) {
      run_on_rays(piece, Rows::owned,
                  SampleNoise{{piece.values, settings().statistical},
                              piece.extent.columns,
                              static_cast<float>(kCeiling * mean_noise)});
    });
    sums = take_ray_sums(4);
    if (!(sums[0] > 0)) return;
    mean_noise = sums[3] / sums[0];
  }
  noise_ = mean_noise / kMeanOfNormal;
  // Even exact data is not that of voxels. As a share of b, that matters less the finer they are.
  const double model_error = lesser(0.015, 0.2 / std::sqrt(static_cast<double>(system().part.grid.nx)));
  const double squared_weights = system().coverage.all_views * system().part.grid.voxel;
  strength_ = settings().strength * kOverNoise * std::hypot(noise_, model_error * sums[2] / sums[0]) *
              std::sqrt(sums[1] / sums[0] * squared_weights);
}

std::string TotalVariation::findings() const {
  return fmt::format("the noise is about {:.3g}{}, and the penalty's weight {:.4g}", noise_,
                     settings().statistical ? " in the open beam" : "", strength_);
}

void TotalVariation::step(Index subset) {
  projector().forward_and_back(
      subset, volume(), projection(),
      [&](const Piece& piece) {
        run_on_rays(piece, Rows::owned, WeighMisfit{piece.values, measurements(piece)});
      },
      volume(), weights(), {});
  for (Index ascent = 0; ascent < kAscents && strength_ > 0; ++ascent) {
    find_primal(primal_);
    ascend_dual();
  }
  find_primal(volume());
}

void TotalVariation::find_primal(Array& output) {
  const bool in_place = &output == &volume();
  store().visit(output, in_place ? Access::update : Access::write, [&](const Piece& piece) {
    const float* dual_x = piece.beside(dual_[0]);
    const Neighbours along_x{dual_x, nullptr, dual_x, piece.extent,
                             Side::before};  // it needs no other row or slice
    const auto before = [&](const Array& component) {
      return piece.around(component, Side::before, dual_halo_);
    };
    piece.run(PrimalOfDual<>{piece.values, in_place ? piece.values : piece.beside(volume()),
                             piece.beside(*weights().slices), along_x, before(dual_[1]), before(dual_[2]),
                             strength_of_subset(), settings().bounds});
  });
}

void TotalVariation::ascend_dual() {
  projector().fetch_slice(primal_, Side::after, primal_halo_);
  store().visit(dual_[0], Access::update, [&](const Piece& piece) {
    piece.run(AscendDual<>{piece.values, piece.to_change(dual_[1]), piece.to_change(dual_[2]),
                           piece.around(primal_, Side::after, primal_halo_),
                           piece.around(*weights().slices, Side::after, weights_halo_),
                           strength_of_subset()});
  });
  projector().fetch_slice(dual_[2], Side::before, dual_halo_);
}

SolverState TotalVariation::state() {
  SolverState state = SubsetSolver::state();
  state.volumes.insert({{"dual_x", &dual_.at(0)}, {"dual_y", &dual_.at(1)}, {"dual_z", &dual_.at(2)}});
  return state;
}

}  // namespace strata
