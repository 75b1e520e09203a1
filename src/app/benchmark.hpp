// Times and checks the projectors and a SIRT iteration on white noise.
#pragma once

#include "app/setup.hpp"
#include "mpi/communicator.hpp"

namespace strata {

struct BenchResult {
  /// Times are medians. Errors are relative L2, against the double-precision reference at sampled outputs.
  struct Direction {
    double seconds = 0;
    double error = 0;
  };

  Options options;  ///< resolved
  Setup setup;
  std::string hardware;
  std::string kernel;
  Direction forward;
  Direction back;
  double iteration_seconds = 0;
  Index peak_bytes = 0;                ///< of the fullest rank's arrays
  double peak_updates_per_second = 0;  ///< of all ranks' hardware; 0 if unknown

  double updates() const {
    return static_cast<double>(setup.grid.extent().size()) *
           static_cast<double>(setup.geometry().views.size());
  }
};

/// Collective. A result that is wrong is an error.
BenchResult run_benchmark(const Communicator& world, Options options);

}  // namespace strata
