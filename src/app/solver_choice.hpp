// From options to a solver.
#pragma once

#include "app/options.hpp"
#include "solvers/linear_system.hpp"
#include "solvers/solver.hpp"

namespace strata {

struct SolverChoice {
  Needs needs;
  Index iterations = 0;
  std::function<std::unique_ptr<Solver>(const LinearSystem&)> make;
};

/// It checks the solver's options, and writes what it resolved back into them.
SolverChoice choose_solver(Options& options);

}  // namespace strata
