// An iterative method, as the loop that runs it and the checkpoints see it.
#pragma once

#include <map>
#include <string>

#include "operators/array.hpp"

namespace strata {

/// All that the next iteration depends on and that start() does not make. None of it depends on the process
/// grid. The names are stored in checkpoints, so they never change.
struct SolverState {
  std::map<std::string, Array*> volumes;
  std::map<std::string, double*> numbers;
};

/// A constructor only allocates, so a rank can fail there without the others waiting for it.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Collective. `measured` is b, and must outlive the iterations. To resume, overwrite the state afterwards.
  virtual void start(const Array& measured, bool resumes) = 0;

  /// Collective. Returns the misfit of the volume that it began with, which costs nothing more.
  virtual double iterate() = 0;

  /// Collective. |b - A x|^2, over the rays that meet the grid.
  virtual double misfit() = 0;

  virtual const Array& volume() const = 0;
  virtual SolverState state() = 0;
};

}  // namespace strata
