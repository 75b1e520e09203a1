#include "app/plain_solve.hpp"

namespace strata {

void solve_plainly(Session& session, const ScanInput& input, const Options& options, const Method& method,
                   const FillStart& fill_start, const DistributedProblem::TakeSlices& take) {
  SharedPlanner planner(session, options, method.geometry, method.grid, method.needs);
  for (Range block; block.end < method.grid.nz;) {
    block = planner.block_from(block.end);
    DistributedProblem problem(planner, block);
    RepairCounts unreported{};
    Array measured = input.load(problem, method, unreported);
    const LinearSystem system = problem.system();
    std::unique_ptr<Solver> solver;
    session.world().agree([&] { solver = method.make(system); });
    solver->prepare(measured);
    solver->start(fill_start && fill_start(problem, solver->volume()) ? Start::volume : Start::zero);
    for (Index iteration = 0; iteration < method.iterations && !solver->has_converged(); ++iteration)
      solver->iterate();
    problem.hand_over(solver->volume(), take);
  }
}

}  // namespace strata
