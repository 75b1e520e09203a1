// From options and geometry to a solver.
#pragma once

#include "app/setup.hpp"
#include "app/task.hpp"
#include "solvers/row_filter.hpp"
#include "solvers/solver.hpp"

namespace strata {

struct Method : Task {
  Index iterations = 1;
  bool iterative = true;
  std::function<std::unique_ptr<Solver>(const LinearSystem&)> make;
};

RowFilterSettings row_filter_of(Options& options, const ScanGeometry& geometry, const Grid& grid,
                                Remarks& remarks);

/// For options that have been through resolve_solver_options. It writes what it resolved back into them.
Method choose_method(Options& options, const Setup& setup, Remarks& remarks);

/// The same on a task's own scan and grid, with no padding.
Method method_for(Options& options, Task task, Remarks& remarks);

}  // namespace strata
