// Chooses the method for a scan: the solver with all its parameters, and the problem that it is to solve.
#pragma once

#include "setup/problem_spec.hpp"
#include "setup/setup.hpp"
#include "solvers/row_filter.hpp"
#include "solvers/solver.hpp"

namespace strata::internal {

struct Method {
  ProblemSpec problem;
  SolverConfig settings;  ///< with the defaults that depend on the scan filled in
  std::function<std::unique_ptr<Solver>(const LinearSystem&)> make_solver;

  bool is_iterative() const { return settings.iterations.has_value(); }
  /// A direct method runs as a solver of one iteration.
  Index iterations() const { return settings.iterations.value_or(1); }
};

/// `settings` must come from with_checked_solver(). The problem is that of `setup`, widened by the padding,
/// by its taller grid, and by the slices that rays through the wanted ones also cross.
Method choose_method(const Config& settings, const Setup& setup, Diagnostics& diagnostics);

/// The same for a problem whose geometry and grid are final.
Method method_for(const SolverConfig& solver, const RunConfig& run, ProblemSpec problem,
                  Diagnostics& diagnostics);

/// A hint for a user who chose no algorithm, if the default one would take over a minute.
std::optional<std::string> advice_on_method(const Method& method, double iteration_seconds);

/// The method that computes A^T b, with no filter and no weights.
Method plain_back_projection(const Config& request, const Setup& setup);

/// `solver` with the defaults of filtered back-projection filled in.
SolverConfig with_filter_defaults(SolverConfig solver);

/// The weights and the filter that filtered back-projection applies to each detector row. `solver` must come
/// from with_filter_defaults().
RowFilterSettings row_filter_of(const SolverConfig& solver, const ScanGeometry& geometry, const Grid& grid,
                                Diagnostics& diagnostics);

}  // namespace strata::internal
