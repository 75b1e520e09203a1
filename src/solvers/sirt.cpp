#include "solvers/sirt.hpp"

#include <limits>

#include "core/profile.hpp"

namespace strata {
namespace {

/// Voxels that get less than this share of one view are unseen.
constexpr double kLeastCoverage = 0.01;

}  // namespace

Sirt::Sirt(LinearSystem system, const SirtSettings& settings)
    : system_(std::move(system)),
      settings_(settings),
      volume_(system_.store.make(system_.part.volume_extent())),
      residual_(system_.store.make(system_.part.scan_extent())),
      weight_slices_(system_.store.make(
          {system_.coverage.weight_slices(system_.part.slab), system_.part.grid.ny, system_.part.grid.nx})),
      weights_(system_.coverage.weights_for(system_.part.slab)),
      ray_maps_(system_.store.backend(), system_.part.ray_maps()),
      tally_(system_.store.backend()) {
  weights_.slices = &weight_slices_;
}

void Sirt::start(const Array& measured, bool resumes) {
  measured_ = &measured;
  volume_is_zero_ = !resumes;
  find_voxel_weights();
}

double Sirt::iterate() {
  const TraceRange range("iteration");
  // r = R (b - A x), then x += lambda C A^T r
  if (std::exchange(volume_is_zero_, false)) {
    system_.projector.forward_of_zero(residual_, weigh_residual());
    system_.projector.back(residual_, volume_, weights_, apply_bounds());
  } else {
    system_.projector.forward_and_back(volume_, residual_, weigh_residual(), weights_, apply_bounds());
  }
  return take_misfit();
}

double Sirt::misfit() {
  system_.projector.forward(volume_, residual_, weigh_residual());
  return take_misfit();
}

void Sirt::find_voxel_weights() {
  Store& store = system_.store;
  store.fill(residual_, 1);
  store.fill(volume_, 0);
  system_.projector.back(residual_, volume_, {}, [&](const Piece& piece) {
    piece.run(InvertCoverage{piece.values, static_cast<float>(kLeastCoverage * system_.coverage.per_view),
                             static_cast<float>(settings_.relaxation), system_.part.grid,
                             piece.block.rows.first, settings_.circular_mask});
    for (Index slice = piece.block.planes.first; slice < piece.block.planes.end; ++slice) {
      const Index stored = weights_.stored_slice(slice);
      if (slice > 0 && stored == weights_.stored_slice(slice - 1)) continue;
      weight_slices_.write(piece.queue, {{stored, stored + 1}, piece.block.rows},
                           piece.values + piece.extent.offset(slice - piece.block.planes.first, 0, 0));
    }
    piece.run(Fill{piece.values, 0});
  });
}

Step Sirt::weigh_residual() {
  return [this](const Piece& piece) {
    const Subproblem& part = system_.part;
    const auto [views, rows] = piece.block;
    piece.run(
        WeighResidual{piece.values, piece.beside(*measured_), ray_maps_.data() + views.first, part.grid,
                      part.rows.first + rows.first,
                      system_.owned_rows + views.first * part.rows.size() + rows.first, part.rows.size()},
        tally_.data());
  };
}

Step Sirt::apply_bounds() const {
  if (!settings_.lowest && !settings_.highest) return {};
  return [this](const Piece& piece) {
    constexpr double kNone = std::numeric_limits<double>::infinity();
    piece.run(ApplyBounds{piece.values, weights_.beside(piece),
                          static_cast<float>(settings_.lowest.value_or(-kNone)),
                          static_cast<float>(settings_.highest.value_or(kNone))});
  };
}

}  // namespace strata
