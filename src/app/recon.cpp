#include "app/commands.hpp"
#include "app/scan_to_volume.hpp"
#include "solvers/sirt.hpp"

namespace strata {
namespace {

constexpr Index kDefaultIterations = 100;
constexpr Index kMostIterations = 10'000'000;

SirtSettings resolve_solver(Options& options) {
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
  return {*options.relaxation, options.min, options.max, options.mask == "circle"};
}

}  // namespace

void run_recon(const Communicator& world, Options options) {
  SirtSettings settings;
  world.agree([&] { settings = resolve_solver(options); });
  const Index iterations = options.iterations.value();
  ScanToVolume job(world, std::move(options), Sirt::bytes_needed);
  std::optional<Sirt> solver;
  world.agree([&] { solver.emplace(job.system(), settings); });
  solver->start(job.load());

  std::vector<double> residuals;
  Progress progress(job.session().log(), iterations);
  const Stopwatch watch;
  while (count_of(residuals) < iterations) {
    residuals.push_back(solver->iterate());
    if (!std::isfinite(residuals.back())) {  // the same on every rank
      throw AgreedError(
          "the iteration overflowed, and no volume is written. Check --values, and the scale of the data",
          ExitStatus::failure);
    }
    progress.report(count_of(residuals), residuals.back());
  }
  const double seconds_per_iteration = watch.seconds() / static_cast<double>(iterations);

  job.save(solver->volume(), fmt::format("1/{}", job.length_unit()), [&](hdf5::Writer& file) {
    file.write("/process/residual", residuals, {iterations});
    file.write("/process/resumed_from", Index{0});
    file.set("/process", "seconds_per_iteration", seconds_per_iteration);
  });
}

}  // namespace strata
