// SIRT: x += lambda C A^T R (b - A x), with R = 1 / (A 1) and C = 1 / (A^T 1), from x = 0.
#pragma once

#include <optional>

#include "solvers/linear_system.hpp"

namespace strata {

struct SirtSettings {
  double relaxation = 1;
  std::optional<double> lowest;
  std::optional<double> highest;
  bool circular_mask = false;
};

class Sirt {
 public:
  /// What the constructor allocates.
  static Index bytes_needed(const Subproblem& part, const Coverage& coverage);

  /// Only allocates, so a rank can fail here without the others waiting for it.
  Sirt(LinearSystem system, const SirtSettings& settings);

  /// Collective. `measured` is b, and must outlive the iterations.
  void start(const Field& measured);

  /// Collective. Returns |b - A x| / |b| for the new x, over the rays that meet the grid.
  double iterate();

  const Field& volume() const { return volume_; }

 private:
  void find_voxel_weights();
  double weigh_residual();

  LinearSystem system_;
  SirtSettings settings_;
  Field volume_;
  Field residual_;
  VoxelWeights weights_;
  Field weight_slices_;
  Buffer<RayMap<float>> ray_maps_;
  Tally tally_;
  const Field* measured_ = nullptr;
  double measured_norm_ = 0;
};

}  // namespace strata
