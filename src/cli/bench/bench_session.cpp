#include "cli/bench/bench_session.hpp"

#include <numeric>

#include "cli/bench/bench_problems.hpp"
#include "cli/front_end.hpp"
#include "pipeline/solve.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

class IterationCallback final : public SolveObserver {
 public:
  explicit IterationCallback(std::function<void(bool is_first)> callback) : callback_(std::move(callback)) {}
  void on_iteration(const SolveState& state) override { callback_(state.iteration == 1); }

 private:
  std::function<void(bool is_first)> callback_;
};

}  // namespace

ArrayPlacement volume_placement(const DistributedProblem& problem) {
  ArrayPlacement placement{std::vector<Index>(problem.own().slab.size()), 0, problem.part().grid.extent()};
  std::iota(placement.planes.begin(), placement.planes.end(), problem.own().slab.first);
  return placement;
}

ArrayPlacement scan_placement(const DistributedProblem& problem, const ScanGeometry& whole) {
  return {problem.own().view_list(), problem.own().rows.first, whole.extent()};
}

void fill_noise(ArrayStorage& storage, Array& array, const ArrayPlacement& placement, float mean) {
  storage.visit(array, Access::write, [&](const BlockView& view) {
    for (Index plane = 0; plane < view.extent.planes; ++plane) {
      const Index first = placement.whole.offset(placement.planes[view.block.planes.first + plane],
                                                 placement.first_row + view.block.rows.first, 0);
      view.queue.run(FillNoise{view.values + view.extent.offset(plane, 0, 0), first, mean},
                     {1, view.extent.rows, view.extent.columns});
    }
  });
}

BenchSession::BenchSession(const Communicator& world, const Config& request, BenchProblem problem)
    : session_(world, request.run, front_end_for(request)), repeats_(request.solver.iterations.value_or(3)) {
  world.collective_try([&] {
    if (repeats_ == 0) throw InputError("--iterations is 0. Give 1 or more");
    Diagnostics unused;
    const Config settings = with_checked_solver(with_bench_problem(request, problem), unused);
    setup_ = setup_for_writing(settings.geometry, settings.grid, std::nullopt, unused);
    method_ = choose_method(settings, setup_, unused);
  });
  method_.settings.iterations = 1 + repeats_;
  plan_.emplace(session_, method_.problem, request.run, request.cluster);
}

void BenchSession::iterate_on_noise(DistributedProblem& problem,
                                    const std::function<void(bool)>& after_iteration) {
  const auto load_noise = [&](DistributedProblem& own) {
    std::optional<Array> scan;
    session_.world().collective_try([&] { scan = own.make_scan(); });
    fill_noise(own.storage(), scan.value(), scan_placement(own, method_.problem.geometry), 1);
    return std::move(scan.value());
  };
  IterationCallback callback(after_iteration);
  solve_block(problem, method_, {load_noise}, {&callback});
}

}  // namespace strata::internal
