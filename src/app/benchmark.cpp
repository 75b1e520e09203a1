#include "app/benchmark.hpp"

#include <algorithm>
#include <random>

#include "app/bench_session.hpp"
#include "kernels/common/reference.hpp"

namespace strata {
namespace {

constexpr Index kCheckedOutputs = 1000;
/// Twice the error of the least accurate kernel; any fault of indexing gives an error near 1.
constexpr double kWorstError = 1e-2;

class Benchmark {
 public:
  Benchmark(BenchSession& bench, DistributedProblem& problem)
      : bench_(bench), session_(bench.session()), problem_(problem) {}

  void measure_projectors(BenchResult& result) {
    const LinearSystem system = problem_.system();
    const Subproblem& whole = bench_.planner().whole();
    const Subproblem own_slab{whole.grid, system.part.slab, whole.geometry, whole.rows};
    const Pair pair = bench_.planner().planner().model().kind().pair;
    const Placement slab = volume_placement(problem_);
    const Placement views = scan_placement(problem_, whole.geometry);
    std::optional<Array> volume;
    std::optional<Array> scan;
    session_.world().agree([&] {
      volume = system.store.make(system.part.volume_extent());
      scan = system.store.make(system.part.scan_extent());
    });
    const auto forward = [&] { system.projector.forward(*volume, *scan, {}); };
    fill_noise(system.store, *volume, slab, 0);
    system.store.fill(*scan, NAN);
    forward();
    // Slabs that never project forward do not add up their rows.
    const bool completes_rows = bench_.planner().planner().model().needs().projects_forward;
    result.forward.error = sampled_error(*scan, views, [&](Index view, Index row, Index column) {
      return reference_pixel(completes_rows ? whole : own_slab, pair, noise_of(slab), view, row, column);
    });
    result.forward.seconds = median_seconds(forward);

    const auto back = [&] { system.projector.back(kAllViews, *scan, *volume, {}, {}); };
    fill_noise(system.store, *scan, views, 0);
    system.store.fill(*volume, 0);
    back();
    result.back.error = sampled_error(*volume, slab, [&](Index z, Index y, Index x) {
      return reference_voxel(whole, pair, noise_of(views), z, y, x);
    });
    result.back.seconds = median_seconds(back);
  }

  double measure_iteration() {
    double seconds = 0;
    bench_.with_solver(problem_,
                       [&](Solver& solver) { seconds = median_seconds([&] { solver.iterate(); }); });
    return seconds;
  }

 private:
  static ReadElement noise_of(const Placement& placement) {
    return [whole = placement.whole](Index plane, Index row, Index column) {
      return white_noise(whole.offset(plane, row, column));
    };
  }

  double sampled_error(const Array& array, const Placement& placement, const ReadElement& reference) {
    const Communicator& world = session_.world();
    const Extent extent = array.extent();
    std::vector<float> line(extent.columns);
    std::mt19937_64 generator(world.rank());
    double error = 0;
    double norm = 0;
    for (Index sample = 0; sample < divide_up(kCheckedOutputs, world.size()) && extent.size() > 0; ++sample) {
      const auto at = static_cast<Index>(generator() % extent.size());
      const Index plane = at / extent.plane_size();
      const Index row = at / extent.columns % extent.rows;
      array.read(session_.backend(), {{plane, plane + 1}, {row, row + 1}}, line.data());
      session_.backend().synchronize();
      const float actual = line[at % extent.columns];
      const double expected =
          reference(placement.planes[plane], placement.first_row + row, at % extent.columns);
      error += std::pow(actual - expected, 2);
      norm += std::pow(expected, 2);
    }
    error = world.sum(error);
    norm = world.sum(norm);
    return error == 0 ? 0 : std::sqrt(error / norm);
  }

  template <class Work>
  double median_seconds(Work work) {
    std::vector<double> times;
    while (count_of(times) < bench_.repeats()) {
      session_.backend().synchronize();
      session_.world().all(true);  // ranks start together
      const Stopwatch watch;
      work();
      session_.backend().synchronize();
      times.push_back(session_.world().max(watch.seconds()));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  BenchSession& bench_;
  Session& session_;
  DistributedProblem& problem_;
};

}  // namespace

BenchResult run_benchmark(const Communicator& world, Options options) {
  BenchSession bench(world, std::move(options));
  Session& session = bench.session();
  DistributedProblem problem(bench.planner(), {0, bench.setup().grid.nz});
  const ProjectorKind& kind = bench.planner().planner().model().kind();
  BenchResult result;
  result.options = bench.options();
  result.setup = bench.setup();
  Benchmark benchmark(bench, problem);
  benchmark.measure_projectors(result);
  if (!(result.forward.error < kWorstError && result.back.error < kWorstError)) {  // the same on every rank
    throw AgreedError(
        fmt::format("the kernel {} is wrong on {}: its error is {:.1e} forward and {:.1e} back", kind.name,
                    *result.options.problem, result.forward.error, result.back.error),
        ExitStatus::failure);
  }
  result.iteration_seconds = benchmark.measure_iteration();
  result.hardware = session.backend().description();
  result.kernel = kind.name;
  result.peak_bytes = world.max(session.backend().peak_bytes());
  result.peak_updates_per_second =
      world.sum(kind.peak_updates_per_second / static_cast<double>(session.ranks_sharing_memory()));
  return result;
}

}  // namespace strata
