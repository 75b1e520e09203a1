#include "solvers/subset_solver.hpp"

#include "core/profile.hpp"

namespace strata {
namespace {

/// Voxels that get less than this share of one view are unseen.
constexpr double kLeastCoverage = 0.01;

/// Nesterov's, but bounded: neither subsets nor an unmatched pair make a true gradient, and their errors
/// would pile up.
float momentum_after(double iterations) {
  constexpr double kMostMomentum = 0.8;
  return static_cast<float>(clamped((iterations - 1) / (iterations + 2), 0., kMostMomentum));
}

}  // namespace

Needs SubsetSolver::shared_needs(const IterativeSettings& settings, Steps steps) {
  const Index weights = steps == Steps::by_coverage ? 1 : 0;
  return {.volumes = (settings.momentum ? 3 : 2) - weights,
          .scans = 2,
          .weights = weights,
          .bytes_per_view = sizeof(ViewRays),
          .subsets = settings.subsets,
          .volume_passes = settings.momentum ? 4 : 0,
          .separates = true};
}

SubsetSolver::SubsetSolver(LinearSystem given, const IterativeSettings& settings, Steps steps)
    : IterativeSolver(std::move(given), settings),
      steps_(steps),
      weights_(steps == Steps::by_coverage ? system().coverage.weights_for(system().part.slab) : Weights{}),
      weight_slices_(store().make(
          {weights_.stored_slice(system().part.slab.size()), system().part.grid.ny, system().part.grid.nx})) {
  weights_.slices = &weight_slices_;
  if (settings.momentum) previous_ = system().make_volume();
}

void SubsetSolver::prepare(Array& measured) {
  set_measured(measured);
  const bool by_curvature = steps_ == Steps::by_curvature;
  store().visit(projection(), Access::write, [&](const Piece& piece) {
    run_on_rays(piece, Rows::all,
                FillRayWeights{piece.values, settings().statistical ? measurements(piece) : Measurements{},
                               by_curvature});
  });
  store().fill(volume(), 0);
  store().fill(weight_slices_, 0);
  if (previous_) store().fill(*previous_, 0);
  for (Index subset = 0; subset < settings().subsets; ++subset) {
    projector().back(subset, projection(), volume(), {}, [&](const Piece& piece) {
      keep_larger_coverage(piece);
      piece.run(Fill{piece.values, 0});
    });
  }
  const double least =
      kLeastCoverage * system().coverage.per_view * (by_curvature ? system().part.grid.voxel : 1);
  store().visit(weight_slices_, Access::update, [&](const Piece& piece) {
    piece.run(InvertCoverage{piece.values, static_cast<float>(least),
                             static_cast<float>(settings().relaxation),
                             system().mask_of(piece, settings().circular_mask)});
  });
}

/// Of the equal slices, the first stands for all.
void SubsetSolver::keep_larger_coverage(const Piece& piece) {
  const Range planes = piece.block.planes;
  const Range equal = weights_.equal_slices;
  const Range repeats = equal.empty() ? Range{} : Range{equal.first + 1, equal.end};
  const std::array runs{intersection(planes, {0, repeats.first}),
                        intersection(planes, {repeats.end, planes.end})};
  const Range slices = hull(runs[0], runs[1]);
  if (slices.empty()) return;
  const Range stored{weights_.stored_slice(slices.first), weights_.stored_slice(slices.end - 1) + 1};
  float* largest = piece.to_change(weight_slices_, {stored, piece.block.rows});
  for (const Range run : runs) {
    if (run.empty()) continue;
    piece.queue.run(
        KeepLarger{largest + piece.extent.offset(weights_.stored_slice(run.first) - stored.first, 0, 0),
                   piece.values + piece.extent.offset(run.first - planes.first, 0, 0)},
        {run.size(), piece.extent.rows, piece.extent.columns});
  }
}

void SubsetSolver::start(Start from) {
  if (from == Start::volume) store().visit(volume(), Access::update, confine(weights_));
}

double SubsetSolver::iterate() {
  const TraceRange range("iteration");
  if (previous_) {
    store().visit(volume(), Access::update, [&](const Piece& piece) {
      piece.run(Extrapolate{piece.values, piece.to_change(*previous_), momentum_after(iterations_)});
    });
  }
  iterations_ += 1;
  for (Index subset = 0; subset < settings().subsets; ++subset) step(subset);
  return take_ray_sums(1)[0];
}

SolverState SubsetSolver::state() {
  if (!previous_) return {{{"volume", &volume()}}, {}};
  return {{{"volume", &volume()}, {"previous", &*previous_}}, {{"iterations", &iterations_}}};
}

}  // namespace strata
