#include "solvers/iterative_solver.hpp"

namespace strata::internal {
namespace {

std::vector<ViewRays> rays_of_views(const LinearSystem& system, const std::vector<MeasuredArea>& measured) {
  const ScanGeometry& geometry = system.part.geometry;
  std::vector<ViewRays> rays;
  for (const View& view : geometry.views) {
    rays.push_back({ray_map<float>(geometry.beam, view, geometry.detector, system.part.grid),
                    ray_bundle(geometry.beam, view, geometry.detector),
                    measured.empty() ? MeasuredArea{} : measured[system.views[rays.size()]]});
  }
  return rays;
}

}  // namespace

IterativeSolver::IterativeSolver(LinearSystem system, const IterativeSettings& settings)
    : system_(std::move(system)),
      settings_(settings),
      volume_(system_.make_volume()),
      projection_(system_.make_scan()),
      rays_(storage().backend(), rays_of_views(system_, settings.measured)),
      totals_(storage().backend()) {}

double IterativeSolver::misfit() {
  projector().forward(volume_, projection_, [&](const BlockView& block) {
    run_on_rays(block, Rows::owned, WeighMisfit{block.values, measurements(block)});
  });
  return take_ray_sums(1)[0];
}

double IterativeSolver::misfit_of_zero() {
  storage().visit(*measured_, Access::read,
                  [&](const BlockView& block) { run_on_rays(block, Rows::owned, SumSquares{block.values}); });
  return take_ray_sums(1)[0];
}

BlockOp IterativeSolver::confine(const Weights& weights) const {
  return [this, weights](const BlockView& block) {
    block.run(Confine{block.values, weights.for_block(block), settings_.bounds,
                      system_.mask_of(block, settings_.circular_mask)});
  };
}

RayTable IterativeSolver::rays_of(const BlockView& block, Rows rows) const {
  // The ray lengths are those of Joseph's method. With the rotate projector, a ray that grazes the slice may
  // sum one or two whole voxels more than that.
  constexpr float kLeastRotatedLength = 2;
  const Subproblem& part = system_.part;
  const Index first_view = block.block.planes.first;
  return {rays_.data() + first_view,
          part.grid,
          part.rows.first + block.block.rows.first,
          system_.owned_rows + first_view * part.rows.size() + block.block.rows.first,
          part.rows.size(),
          rows == Rows::owned,
          rotates(system_.model) ? kLeastRotatedLength : RayTable::kShortestRay,
          settings_.offset};
}

std::array<double, kMaxSums> IterativeSolver::take_sums(int count, bool counted) {
  std::array<double, kMaxSums> sums = totals_.take();
  for (int term = 0; term < count; ++term)
    sums.at(term) = system_.sum_over_ranks(counted ? sums.at(term) : 0);
  return sums;
}

}  // namespace strata::internal
