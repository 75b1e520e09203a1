// SIRT: x += lambda C A^T R (b - A x), with R = 1 / (A 1) and C = 1 / (A^T 1), from x = 0.
#pragma once

#include <optional>

#include "solvers/linear_system.hpp"
#include "solvers/solver.hpp"

namespace strata {

struct SirtSettings {
  double relaxation = 1;
  std::optional<double> lowest;
  std::optional<double> highest;
  bool circular_mask = false;
};

class Sirt final : public Solver {
 public:
  /// With the measured scan.
  static constexpr Needs kNeeds{.volumes = 1,
                                .scans = 2,
                                .weights = 1,
                                .bytes_per_view = sizeof(RayMap<float>),
                                .operands = 1,
                                .separates = true};

  Sirt(LinearSystem system, const SirtSettings& settings);

  void start(const Array& measured, bool resumes) override;
  double iterate() override;
  double misfit() override;
  const Array& volume() const override { return volume_; }
  SolverState state() override { return {{{"volume", &volume_}}, {}}; }

 private:
  void find_voxel_weights();
  Step weigh_residual();
  Step apply_bounds() const;
  double take_misfit() { return system_.sum_over_ranks(tally_.take()[0]); }

  LinearSystem system_;
  SirtSettings settings_;
  Array volume_;
  Array residual_;
  Array weight_slices_;
  Weights weights_;
  Buffer<RayMap<float>> ray_maps_;
  Tally tally_;
  const Array* measured_ = nullptr;
  bool volume_is_zero_ = true;
};

}  // namespace strata
