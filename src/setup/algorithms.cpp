#include "setup/algorithms.hpp"

#include "solvers/cgls.hpp"
#include "solvers/mbir.hpp"
#include "solvers/mlem.hpp"
#include "solvers/sirt.hpp"
#include "solvers/total_variation.hpp"

namespace strata::internal {
namespace {

template <class SolverType>
IterativeAlgorithm solved_by(IterativeAlgorithm algorithm) {
  algorithm.requirements = SolverType::requirements;
  algorithm.make = [](const LinearSystem& system,
                      const IterativeSettings& settings) -> std::unique_ptr<Solver> {
    return std::make_unique<SolverType>(system, settings);
  };
  return algorithm;
}

}  // namespace

std::optional<IterativeAlgorithm> iterative_algorithm(Algorithm algorithm) {
  switch (algorithm) {
    case Algorithm::sirt:
      return solved_by<Sirt>({.options = {"relaxation", "momentum"}, .default_steps = 100});
    case Algorithm::os_sart:
      return solved_by<Sirt>({.options = {"subsets", "relaxation", "momentum"},
                              .default_steps = 100,
                              .least_iterations = 4,
                              .has_subsets_by_default = true});
    case Algorithm::cgls:
      return solved_by<Cgls>({.options = {"damping", "statistical-weights"},
                              .default_steps = 20,
                              .projector = ProjectorChoice::matched});
    case Algorithm::mlem:
      return solved_by<Mlem>({.options = {"subsets"}, .default_steps = 40, .least_iterations = 2});
    case Algorithm::tv:
      return solved_by<TotalVariation>(
          {.options = {"subsets", "momentum", "tv-strength", "statistical-weights"},
           .default_steps = 200,
           .least_iterations = 15,
           .has_subsets_by_default = true,
           .always_has_momentum = true,
           .projector = ProjectorChoice::matched});
    case Algorithm::mbir:
      return solved_by<Mbir>({.options = {"prior", "tv-strength", "statistical-weights"},
                              .default_steps = 300,
                              .projector = ProjectorChoice::automatic});
    case Algorithm::fbp:
      break;
  }
  return std::nullopt;
}

}  // namespace strata::internal
