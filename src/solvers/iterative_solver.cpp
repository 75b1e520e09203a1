#include "solvers/iterative_solver.hpp"

namespace strata {
namespace {

std::vector<ViewRays> rays_of_views(const Subproblem& part) {
  const ScanGeometry& geometry = part.geometry;
  std::vector<ViewRays> rays;
  for (const View& view : geometry.views) {
    rays.push_back({ray_map<float>(geometry.beam, view, geometry.detector, part.grid),
                    ray_bundle(geometry.beam, view, geometry.detector)});
  }
  return rays;
}

}  // namespace

IterativeSolver::IterativeSolver(LinearSystem system, const IterativeSettings& settings)
    : system_(std::move(system)),
      settings_(settings),
      volume_(system_.make_volume()),
      projection_(system_.make_scan()),
      rays_(store().backend(), rays_of_views(system_.part)),
      tally_(store().backend()) {}

double IterativeSolver::misfit() {
  projector().forward(volume_, projection_, [&](const Piece& piece) {
    run_on_rays(piece, Rows::owned, WeighMisfit{piece.values, measurements(piece)});
  });
  return take_ray_sums(1)[0];
}

double IterativeSolver::misfit_of_zero() {
  store().visit(*measured_, Access::read,
                [&](const Piece& piece) { run_on_rays(piece, Rows::owned, SumSquares{piece.values}); });
  return take_ray_sums(1)[0];
}

Step IterativeSolver::confine(const Weights& weights) const {
  return [this, weights](const Piece& piece) {
    piece.run(Confine{piece.values, weights.beside(piece), settings_.bounds,
                      system_.mask_of(piece, settings_.circular_mask)});
  };
}

RayTable IterativeSolver::rays_of(const Piece& piece, Rows rows) const {
  // Lengths are Joseph's. A ray that grazes a rotated slice may sum a whole voxel or two more than that.
  constexpr float kLeastRotatedLength = 2;
  const Subproblem& part = system_.part;
  const Index first_view = piece.block.planes.first;
  return {rays_.data() + first_view,
          part.grid,
          part.rows.first + piece.block.rows.first,
          system_.owned_rows + first_view * part.rows.size() + piece.block.rows.first,
          part.rows.size(),
          rows == Rows::owned,
          rotates(system_.pair) ? kLeastRotatedLength : RayTable::kShortestRay,
          settings_.offset};
}

std::array<double, kMaxSums> IterativeSolver::take_sums(int count, bool counted) {
  std::array<double, kMaxSums> sums = tally_.take();
  for (int term = 0; term < count; ++term)
    sums.at(term) = system_.sum_over_ranks(counted ? sums.at(term) : 0);
  return sums;
}

}  // namespace strata
