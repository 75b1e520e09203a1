#include "solvers/sirt.hpp"

#include <limits>

#include "core/profile.hpp"

namespace strata {
namespace {

/// Voxels that get less than this share of one view are unseen.
constexpr double kLeastCoverage = 0.01;

VoxelWeights weight_layout(const Subproblem& part, const Coverage& coverage) {
  return {nullptr, part.volume_extent().plane_size(),
          intersection(coverage.uniform_slices, part.slab).shifted(-part.slab.first)};
}

Extent weight_extent(const Subproblem& part, const Coverage& coverage) {
  return {weight_layout(part, coverage).stored_slice(part.slab.size()), part.grid.ny, part.grid.nx};
}

}  // namespace

Index Sirt::bytes_needed(const Subproblem& part, const Coverage& coverage) {
  return bytes_of<float>(part.volume_extent().size() + part.scan_extent().size() +
                         weight_extent(part, coverage).size());
}

Sirt::Sirt(LinearSystem system, const SirtSettings& settings)
    : system_(std::move(system)),
      settings_(settings),
      volume_(system_.backend, system_.part.volume_extent()),
      residual_(system_.backend, system_.part.scan_extent()),
      weights_(weight_layout(system_.part, system_.coverage)),
      weight_slices_(system_.backend, weight_extent(system_.part, system_.coverage)),
      ray_maps_(system_.backend, system_.part.ray_maps()),
      tally_(system_.backend) {
  weights_.data = weight_slices_.data();
}

void Sirt::start(const Field& measured) {
  measured_ = &measured;
  find_voxel_weights();
  fill(system_.backend, volume_, 0);
  fill(system_.backend, residual_, 0);  // A x
  measured_norm_ = weigh_residual();
}

double Sirt::iterate() {
  const TraceRange range("iteration");
  system_.projector.back(residual_, volume_, weights_);  // x += lambda C A^T r
  if (settings_.lowest || settings_.highest) {
    constexpr double kNone = std::numeric_limits<double>::infinity();
    system_.backend.run(
        ApplyBounds{volume_.data(), weights_, static_cast<float>(settings_.lowest.value_or(-kNone)),
                    static_cast<float>(settings_.highest.value_or(kNone))},
        volume_.extent());
  }
  system_.projector.forward(volume_, residual_);
  const double norm = weigh_residual();  // r = R (b - A x)
  return measured_norm_ > 0 ? norm / measured_norm_ : 0;
}

void Sirt::find_voxel_weights() {
  Backend& backend = system_.backend;
  fill(backend, residual_, 1);
  fill(backend, volume_, 0);
  system_.projector.back(residual_, volume_, {});
  for (Index slice = 0; slice < volume_.extent().planes; ++slice) {
    if (slice > 0 && weights_.stored_slice(slice) == weights_.stored_slice(slice - 1)) continue;
    backend.copy(weight_slices_.plane(weights_.stored_slice(slice)), volume_.plane(slice),
                 weights_.slice_size);
  }
  backend.run(
      InvertCoverage{weight_slices_.data(), static_cast<float>(kLeastCoverage * system_.coverage.per_view),
                     static_cast<float>(settings_.relaxation), system_.part.grid, settings_.circular_mask},
      weight_slices_.extent());
}

double Sirt::weigh_residual() {
  system_.backend.run(WeighResidual{residual_.data(), measured_->data(), ray_maps_.data(), system_.part.grid,
                                    system_.part.rows, system_.owned_rows},
                      residual_.extent(), tally_.data());
  return std::sqrt(system_.sum_over_ranks(tally_.take()[0]));
}

}  // namespace strata
