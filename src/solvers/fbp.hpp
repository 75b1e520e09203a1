// Filtered back-projection, which is FDK for a cone beam. It is one iteration, and uses up the measured scan.
#pragma once

#include "solvers/fbp_weights.hpp"
#include "solvers/linear_system.hpp"
#include "solvers/ramp_filter.hpp"
#include "solvers/solver.hpp"

namespace strata {

struct FbpSettings {
  FbpWeights weights;
  FilterWindow window = FilterWindow::ramp;
  bool extends_edges = true;
  Bounds bounds;
  bool circular_mask = false;
  Index batch_bytes = 0;  ///< at most, of the rows that are filtered at a time
};

class Fbp final : public Solver {
 public:
  static Needs needs(const FbpSettings& settings);

  /// It keeps a reference to `settings`.
  Fbp(LinearSystem system, const FbpSettings& settings);

  void prepare(Array& measured) override;
  void start(Start /*from*/) override {}
  double iterate() override;
  double misfit() override { return 0; }
  double misfit_of_zero() override { return 0; }
  Array& volume() override { return volume_; }
  SolverState state() override { return {{{"volume", &volume_}}, {}}; }

 private:
  void filter(const Piece& piece);

  LinearSystem system_;
  const FbpSettings& settings_;
  Array volume_;
  Buffer<FilterView> views_;
  Buffer<float> response_;
  Buffer<float> pairs_;
  std::unique_ptr<LineFft> fft_;
  Array* measured_ = nullptr;
};

}  // namespace strata
