#include "app/solver_choice.hpp"

#include "core/error.hpp"
#include "solvers/sirt.hpp"

namespace strata {
namespace {

constexpr Index kDefaultIterations = 100;
constexpr Index kMostIterations = 10'000'000;

}  // namespace

SolverChoice choose_solver(Options& options) {
  options.algorithm = options.algorithm.value_or("sirt");
  options.iterations = options.iterations.value_or(kDefaultIterations);
  options.relaxation = options.relaxation.value_or(1);
  options.mask = options.mask.value_or("none");
  if (*options.iterations < 1 || *options.iterations > kMostIterations)
    throw InputError("--iterations is {}. Give 1 to {}", *options.iterations, kMostIterations);
  if (*options.relaxation <= 0 || *options.relaxation >= 2) {
    throw InputError("SIRT does not converge with --relaxation {}. Give a value above 0 and below 2",
                     *options.relaxation);
  }
  if (options.min && options.max && *options.min > *options.max)
    throw InputError("--min {} is above --max {}. Swap them", *options.min, *options.max);
  const SirtSettings settings{*options.relaxation, options.min, options.max, options.mask == "circle"};
  return {Sirt::kNeeds, *options.iterations,
          [settings](const LinearSystem& system) { return std::make_unique<Sirt>(system, settings); }};
}

}  // namespace strata
