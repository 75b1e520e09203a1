// Defines the interface of a reconstruction method, as the solve loop and the checkpoints use it. A method
// finds the volume x from the measured line integrals b, where A is the system matrix. The caller runs
// prepare(), may then write a starting volume or a checkpoint into state(), runs start(), and calls iterate()
// repeatedly.
#pragma once

#include <map>
#include <string>

#include "operators/array.hpp"

namespace strata::internal {

/// Everything that the next iteration depends on, except what prepare() and start() recompute. None of it
/// depends on the process grid. The names are stored in checkpoints, so they must never change.
struct SolverState {
  std::map<std::string, Array*> volumes;
  std::map<std::string, double*> numbers;
  std::map<std::string, Array*> scans{};
};

/// What the caller has put into the state since prepare(): nothing, a starting volume, or a whole checkpoint.
enum class Start { zero, volume, checkpoint };

/// A solver's constructor only allocates memory and never communicates, so one rank can fail there without
/// leaving the others waiting. The methods that compute are collective.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// `measured` is b, and must outlive the iterations. Afterwards the state is all zeros.
  virtual void prepare(Array& measured) = 0;
  virtual void start(Start from) = 0;

  /// Runs one iteration, and returns the misfit that it computed along the way at no extra cost. Without
  /// subsets or momentum, that is the misfit of the volume as it was before the iteration.
  virtual double iterate() = 0;

  /// The misfit |b - A x|^2 over the rays that meet the grid, for the current volume and for x = 0.
  virtual double misfit() = 0;
  virtual double misfit_of_zero() = 0;

  /// Whether more iterations would change nothing that matters.
  virtual bool has_converged() const { return false; }

  /// A line for the log about the parameters that the solver has estimated from the data, if any.
  virtual std::string findings() const { return {}; }

  virtual Array& volume() = 0;
  virtual SolverState state() = 0;
};

}  // namespace strata::internal
