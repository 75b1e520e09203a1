#include "app/bench_session.hpp"

#include <numeric>

#include "app/bench_problems.hpp"
#include "app/solver_options.hpp"

namespace strata {

Placement volume_placement(const DistributedProblem& problem) {
  Placement placement{std::vector<Index>(problem.share().slab.size()), 0, problem.part().grid.extent()};
  std::iota(placement.planes.begin(), placement.planes.end(), problem.share().slab.first);
  return placement;
}

Placement scan_placement(const DistributedProblem& problem, const ScanGeometry& whole) {
  return {problem.share().view_list(), problem.share().rows.first, whole.extent()};
}

void fill_noise(Store& store, Array& array, const Placement& placement, float mean) {
  store.visit(array, Access::write, [&](const Piece& piece) {
    for (Index plane = 0; plane < piece.extent.planes; ++plane) {
      const Index first = placement.whole.offset(placement.planes[piece.block.planes.first + plane],
                                                 placement.first_row + piece.block.rows.first, 0);
      piece.queue.run(FillNoise{piece.values + piece.extent.offset(plane, 0, 0), first, mean},
                      {1, piece.extent.rows, piece.extent.columns});
    }
  });
}

BenchSession::BenchSession(const Communicator& world, Options options)
    : options_(std::move(options)), session_(world, options_), repeats_(options_.iterations.value_or(3)) {
  world.agree([&] {
    if (options_.iterations == 0) throw InputError("--iterations is 0. Give 1 or more");
    apply_bench_problem(options_);
    Remarks unused;
    resolve_solver_options(options_, unused);
    setup_ = setup_for_writing(options_, std::nullopt, unused);
    method_ = choose_method(options_, setup_, unused);
  });
  planner_.emplace(session_, options_, method_.geometry, method_.grid, method_.needs);
}

void BenchSession::with_solver(DistributedProblem& problem, const std::function<void(Solver&)>& use) {
  const LinearSystem system = problem.system();
  std::optional<Array> scan;
  std::unique_ptr<Solver> solver;
  session_.world().agree([&] {
    scan = system.store.make(system.part.scan_extent());
    solver = method_.make(system);
  });
  fill_noise(system.store, *scan, scan_placement(problem, method_.geometry), 1);
  solver->prepare(*scan);
  solver->start(Start::zero);
  solver->iterate();
  use(*solver);
}

}  // namespace strata
