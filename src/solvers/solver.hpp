// A method, as the loop that runs it and the checkpoints see it.
#pragma once

#include <map>
#include <string>

#include "operators/array.hpp"

namespace strata {

/// All that the next iteration depends on and that prepare() and start() do not make. None of it depends on
/// the process grid. The names are stored in checkpoints, so they never change.
struct SolverState {
  std::map<std::string, Array*> volumes;
  std::map<std::string, double*> numbers;
};

/// What has been put into the state since prepare().
enum class Start { zero, volume, checkpoint };

/// A constructor only allocates, so a rank can fail there without the others waiting for it. The methods that
/// compute are collective.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// `measured` is b, and must outlive the iterations. The state is all zeros afterwards.
  virtual void prepare(Array& measured) = 0;
  virtual void start(Start from) = 0;

  /// Returns the misfit that it met on its way, which costs nothing more. Without subsets or momentum, that
  /// is the misfit of the volume that it began with.
  virtual double iterate() = 0;

  /// |b - A x|^2 over the rays that meet the grid, and the same for x = 0.
  virtual double misfit() = 0;
  virtual double misfit_of_zero() = 0;

  /// Whether more iterations would change nothing but rounding.
  virtual bool has_converged() const { return false; }

  /// What it has worked out from the data, for the log.
  virtual std::string findings() const { return {}; }

  virtual Array& volume() = 0;
  virtual SolverState state() = 0;
};

}  // namespace strata
