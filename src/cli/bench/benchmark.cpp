#include "cli/bench/benchmark.hpp"

#include <algorithm>
#include <random>

#include "cli/bench/bench_session.hpp"
#include "core/threads.hpp"
#include "kernels/common/projectors/reference.hpp"

namespace strata::internal {
namespace {

constexpr Index kCheckedOutputs = 1000;
/// Twice the error of the least accurate kernel; any fault of indexing gives an error near 1.
constexpr double kWorstError = 1e-2;

/// Times repeats of some work on all ranks. The ranks start each repeat together, and the slowest one counts.
class RepeatTimer {
 public:
  explicit RepeatTimer(Session& session) : session_(session) {}

  void start() {
    session_.backend().synchronize();
    session_.world().all(true);
    watch_ = {};
  }
  void stop() {
    session_.backend().synchronize();
    seconds_.push_back(session_.world().max(watch_.seconds()));
  }
  double median_seconds() {
    std::ranges::sort(seconds_);
    return seconds_.at(seconds_.size() / 2);
  }

 private:
  Session& session_;
  Stopwatch watch_;
  std::vector<double> seconds_;
};

class Benchmark {
 public:
  Benchmark(BenchSession& bench, DistributedProblem& problem)
      : bench_(bench), session_(bench.session()), problem_(problem) {}

  void measure_projectors(BenchResult& result) {
    const LinearSystem system = problem_.system();
    const Subproblem& whole = bench_.plan().whole();
    const Subproblem own_slab{whole.grid, problem_.projected_slab(), whole.geometry, whole.rows};
    const ProjectorModel model = bench_.plan().kernel().model;
    const ArrayPlacement slab = volume_placement(problem_);
    const ArrayPlacement views = scan_placement(problem_, whole.geometry);
    std::optional<Array> volume;
    std::optional<Array> scan;
    session_.world().collective_try([&] {
      volume = system.make_volume();
      scan = system.make_scan(Role::exact_scan);
    });
    const auto forward = [&] { system.projector.forward(*volume, *scan, {}); };
    fill_noise(system.storage, *volume, slab, 0);
    system.storage.fill(*scan, NAN);
    forward();
    // Slabs that never project forward do not add up their rows.
    const bool completes_rows = bench_.plan().cost_model().requirements().projects_forward;
    const ReferenceProjector forward_reference(completes_rows ? whole : own_slab, model);
    result.forward.error = sampled_error(*scan, views, [&](Index view, Index row, Index column) {
      return forward_reference.pixel(noise_of(slab), view, row, column);
    });
    result.forward.seconds = median_seconds(forward);

    const auto back = [&] { system.projector.back(kAllViews, *scan, *volume, {}, {}); };
    fill_noise(system.storage, *scan, views, 0);
    system.storage.fill(*volume, 0);
    back();
    const ReferenceProjector back_reference(whole, model);
    result.back.error = sampled_error(*volume, slab, [&](Index z, Index y, Index x) {
      return back_reference.voxel(noise_of(views), z, y, x);
    });
    result.back.seconds = median_seconds(back);
  }

  double measure_iteration() {
    RepeatTimer timer(session_);
    bench_.iterate_on_noise(problem_, [&](bool is_first) {
      if (!is_first) timer.stop();
      timer.start();
    });
    return timer.median_seconds();
  }

 private:
  static ReadElement noise_of(const ArrayPlacement& placement) {
    return [whole = placement.whole](Index plane, Index row, Index column) {
      return white_noise(whole.offset(plane, row, column));
    };
  }

  double sampled_error(const Array& array, const ArrayPlacement& placement, const ReadElement& reference) {
    const Communicator& world = session_.world();
    const Extent extent = array.extent();
    std::vector<float> line(extent.columns);
    std::mt19937_64 generator(world.rank());
    const Index count = extent.size() > 0 ? divide_up(kCheckedOutputs, world.size()) : 0;
    std::vector<ElementIndex> places;
    std::vector<float> actual;
    while (count_of(places) < count) {
      const auto at = static_cast<Index>(generator() % extent.size());
      const ElementIndex& place = places.emplace_back(
          ElementIndex{at / extent.plane_size(), at / extent.columns % extent.rows, at % extent.columns, at});
      array.read(session_.backend(), {{place.plane, place.plane + 1}, {place.row, place.row + 1}},
                 line.data());
      session_.backend().synchronize();
      actual.push_back(line[place.column]);
    }
    std::vector<double> expected(count);
    parallel_for_each(count, [&](Index i) {
      expected[i] =
          reference(placement.planes[places[i].plane], placement.first_row + places[i].row, places[i].column);
    });
    double error = 0;
    double norm = 0;
    for (Index i = 0; i < count; ++i) {
      error += std::pow(actual[i] - expected[i], 2);
      norm += std::pow(expected[i], 2);
    }
    error = world.sum(error);
    norm = world.sum(norm);
    return error == 0 ? 0 : std::sqrt(error / norm);
  }

  template <class Work>
  double median_seconds(Work work) {
    RepeatTimer timer(session_);
    for (Index repeat = 0; repeat < bench_.repeats(); ++repeat) {
      timer.start();
      work();
      timer.stop();
    }
    return timer.median_seconds();
  }

  BenchSession& bench_;
  Session& session_;
  DistributedProblem& problem_;
};

}  // namespace

BenchResult run_benchmark(const Communicator& world, const Config& request, BenchProblem problem) {
  BenchSession bench(world, request, problem);
  Session& session = bench.session();
  const ProjectorKind& kind = bench.plan().kernel();
  BenchResult result;
  result.setup = bench.setup();
  Benchmark benchmark(bench, bench.plan().problem_for({0, bench.setup().grid.nz}));
  benchmark.measure_projectors(result);
  if (!(result.forward.error < kWorstError && result.back.error < kWorstError)) {  // the same on every rank
    throw CollectiveError(
        fmt::format("the kernel {} is wrong on {}: its error is {:.1e} forward and {:.1e} back", kind.name,
                    name_of(problem), result.forward.error, result.back.error),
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

}  // namespace strata::internal
