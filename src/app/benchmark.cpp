#include "app/benchmark.hpp"

#include <algorithm>
#include <random>

#include "app/bench_problems.hpp"
#include "app/distributed_problem.hpp"
#include "kernels/common/reference.hpp"
#include "solvers/sirt.hpp"

namespace strata {
namespace {

constexpr Index kDefaultRepeats = 3;
constexpr Index kCheckedOutputs = 1000;
/// Twice the error of the least accurate kernel; any fault of indexing gives an error near 1.
constexpr double kWorstError = 1e-2;

/// Where a rank's array lies in the whole one.
struct Placement {
  std::vector<Index> planes;
  Index first_row;
  Extent whole;
};

class Benchmark {
 public:
  Benchmark(Session& session, DistributedProblem& problem, const Setup& setup, Index repeats)
      : session_(session),
        system_(problem.system()),
        repeats_(repeats),
        whole_{setup.grid, {0, setup.grid.nz}, setup.geometry(), {0, setup.geometry().detector.rows}},
        slab_{{}, 0, whole_.volume_extent()},
        views_{problem.share().view_list(), problem.share().rows.first, whole_.scan_extent()} {
    for (Index z = problem.share().slab.first; z < problem.share().slab.end; ++z) slab_.planes.push_back(z);
  }

  void measure_projectors(BenchResult& result) {
    std::optional<Field> volume;
    std::optional<Field> scan;
    session_.world().agree([&] {
      volume.emplace(system_.backend, system_.part.volume_extent());
      scan.emplace(system_.backend, system_.part.scan_extent());
    });
    fill_noise(*volume, slab_, 0);
    fill(system_.backend, *scan, NAN);
    system_.projector.forward(*volume, *scan);
    result.forward.error = sampled_error(*scan, views_, [&](Index view, Index row, Index column) {
      return reference_pixel(whole_, noise_of(slab_), view, row, column);
    });
    result.forward.seconds = median_seconds([&] { system_.projector.forward(*volume, *scan); });

    fill_noise(*scan, views_, 0);
    fill(system_.backend, *volume, 0);
    system_.projector.back(*scan, *volume, {});
    result.back.error = sampled_error(*volume, slab_, [&](Index z, Index y, Index x) {
      return reference_voxel(whole_, noise_of(views_), z, y, x);
    });
    result.back.seconds = median_seconds([&] { system_.projector.back(*scan, *volume, {}); });
  }

  double measure_iteration() {
    std::optional<Field> scan;
    std::optional<Sirt> solver;
    session_.world().agree([&] {
      scan.emplace(system_.backend, system_.part.scan_extent());
      solver.emplace(system_, SirtSettings{});
    });
    fill_noise(*scan, views_, 1);
    solver->start(*scan);
    return median_seconds([&] { solver->iterate(); });
  }

 private:
  static ReadElement noise_of(const Placement& placement) {
    return [whole = placement.whole](Index plane, Index row, Index column) {
      return white_noise(whole.offset(plane, row, column));
    };
  }

  void fill_noise(Field& field, const Placement& placement, float mean) {
    for (Index plane = 0; plane < field.extent().planes; ++plane) {
      system_.backend.run(
          FillNoise{field.plane(plane),
                    placement.whole.offset(placement.planes[plane], placement.first_row, 0), mean},
          {1, field.extent().rows, field.extent().columns});
    }
  }

  double sampled_error(const Field& field, const Placement& placement, const ReadElement& reference) {
    const Communicator& world = session_.world();
    const Extent extent = field.extent();
    std::mt19937_64 generator(world.rank());
    double error = 0;
    double norm = 0;
    for (Index sample = 0; sample < divide_up(kCheckedOutputs, world.size()) && field.size() > 0; ++sample) {
      const auto at = static_cast<Index>(generator() % field.size());
      float actual = 0;
      system_.backend.copy(&actual, field.data() + at, 1);
      system_.backend.synchronize();
      const double expected =
          reference(placement.planes[at / extent.plane_size()],
                    placement.first_row + at / extent.columns % extent.rows, at % extent.columns);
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
    while (count_of(times) < repeats_) {
      system_.backend.synchronize();
      session_.world().all(true);  // ranks start together
      const Stopwatch watch;
      work();
      system_.backend.synchronize();
      times.push_back(session_.world().max(watch.seconds()));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  Session& session_;
  LinearSystem system_;
  Index repeats_;
  Subproblem whole_;
  Placement slab_;
  Placement views_;
};

}  // namespace

BenchResult run_benchmark(const Communicator& world, Options options) {
  Session session(world, options);
  BenchResult result;
  world.agree([&] {
    if (options.iterations == 0) throw InputError("--iterations is 0. Give 1 or more");
    apply_bench_problem(options);
    Remarks unused;
    result.setup = setup_for_writing(options, std::nullopt, unused);
  });
  DistributedProblem problem(session, options, result.setup.geometry(), result.setup.grid,
                             [](const Subproblem& part, const Coverage& coverage) {
                               return bytes_of<float>(part.scan_extent().size()) +
                                      Sirt::bytes_needed(part, coverage);
                             });
  Benchmark benchmark(session, problem, result.setup, options.iterations.value_or(kDefaultRepeats));
  benchmark.measure_projectors(result);
  if (!(result.forward.error < kWorstError && result.back.error < kWorstError)) {  // the same on every rank
    throw AgreedError(
        fmt::format("the kernel {} is wrong on {}: its error is {:.1e} forward and {:.1e} back",
                    problem.kernel(), *options.problem, result.forward.error, result.back.error),
        ExitStatus::failure);
  }
  result.iteration_seconds = benchmark.measure_iteration();
  result.options = options;
  result.hardware = session.backend().description();
  result.kernel = problem.kernel();
  result.peak_bytes = world.max(session.backend().peak_bytes());
  result.peak_updates_per_second =
      world.sum(problem.peak_updates_per_second() / static_cast<double>(session.ranks_sharing_memory()));
  return result;
}

}  // namespace strata
