// The table of iterative algorithms: the options that each one uses, its defaults, and its solver.
#pragma once

#include <set>

#include "options/config.hpp"
#include "solvers/iterative_solver.hpp"

namespace strata::internal {

struct IterativeAlgorithm {
  /// The keys of the options that it uses, beyond those that all iterative algorithms use.
  std::set<std::string> options;
  /// By default it runs this many steps, but at least `least_iterations`. An iteration has one step for each
  /// subset, and a step gains about as much as an iteration without subsets.
  Index default_steps = 0;
  Index least_iterations = 1;
  bool has_subsets_by_default = false;
  bool always_has_momentum = false;
  std::optional<ProjectorChoice> projector{};  ///< its default, if that is not `fast`
  Requirements (*requirements)(const IterativeSettings&) = nullptr;
  std::unique_ptr<Solver> (*make)(const LinearSystem&, const IterativeSettings&) = nullptr;
};

/// Nothing for filtered back-projection.
std::optional<IterativeAlgorithm> iterative_algorithm(Algorithm algorithm);

}  // namespace strata::internal
