// Filtered back-projection, which is FDK for a cone beam. It is one iteration, and uses up the measured scan.
#pragma once

#include "solvers/linear_system.hpp"
#include "solvers/row_filter.hpp"
#include "solvers/solver.hpp"

namespace strata {

struct FbpSettings : RowFilterSettings {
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
  LinearSystem system_;
  const FbpSettings& settings_;
  Array volume_;
  RowFilter filter_;
  Array* measured_ = nullptr;
};

}  // namespace strata
