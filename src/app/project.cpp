#include <algorithm>

#include "app/commands.hpp"
#include "app/distributed_problem.hpp"
#include "app/setup.hpp"
#include "app/shared_output.hpp"
#include "geometry/validate.hpp"
#include "io/pipeline.hpp"

namespace strata {
namespace {

/// The file's grid stands in for the options that were not given.
Setup setup_from_volume(Options& options, const hdf5::Reader& file, Extent extent, Remarks& remarks) {
  validate(Grid{extent.columns, extent.rows, extent.planes, 1, {}});
  const StoredGrid stored = read_grid(file, options.dataset.value());
  options.size = {extent.columns, extent.rows, extent.planes};
  if (!options.voxel_size) options.voxel_size = stored.voxel;
  if (options.origin.empty() && stored.origin)
    options.origin = {stored.origin->x, stored.origin->y, stored.origin->z};
  if (!options.voxel_size)
    remarks.assumptions.emplace_back(
        "the volume has no voxel size, so it is pixel / magnification (--voxel-size)");
  return setup_for_writing(options, stored.in_millimetres ? options.voxel_size : std::nullopt, remarks);
}

void load_slab(const hdf5::Dataset& dataset, Range slab, Backend& backend, Field& volume) {
  const Extent extent = volume.extent();
  const Index chunk = dataset.chunk().planes;
  const Index length =
      divide_up(planes_per_piece(extent.planes, bytes_of<float>(extent.plane_size())), chunk) * chunk;
  Uploader<float> uploader(backend, lesser(length, extent.planes) * extent.plane_size());
  for_each_piece(slab, length, [&](Range slices) {
    const Index count = slices.size() * extent.plane_size();
    uploader.upload(volume.plane(slices.first - slab.first), count, [&](float* host) {
      dataset.read(slices, {0, extent.rows}, host);
      if (!all_finite({host, static_cast<std::size_t>(count)}))
        throw InputError("{} holds a value that is not finite. Replace it", dataset.label());
    });
  });
  backend.synchronize();
}

/// Rows that no rank holds see no voxel, and keep the zeros of a new file.
void write_owned_rows(const DistributedProblem& problem, const Field& scan, Backend& backend,
                      SharedOutput& output) {
  const Extent held = scan.extent();
  const Extent whole{0, problem.part().geometry.detector.rows, held.columns};
  const std::vector<Index> views = problem.share().view_list();
  download(
      backend, {0, held.planes}, held.plane_size(),
      [&](Range positions) { return scan.plane(positions.first); },
      [&](Range positions, const float* host) {
        for (Index position = positions.first; position < positions.end; ++position) {
          const std::span owned(&problem.owned_rows()[position * held.rows], held.rows);
          for (auto run = std::find(owned.begin(), owned.end(), 1); run != owned.end();) {
            const auto run_end = std::find(run, owned.end(), 0);
            const Index row = run - owned.begin();
            output.write(kDataPath, whole.offset(views[position], problem.share().rows.first + row, 0),
                         {host + held.offset(position - positions.first, row, 0),
                          static_cast<std::size_t>((run_end - run) * held.columns)});
            run = std::find(run_end, owned.end(), 1);
          }
        }
      });
}

}  // namespace

void run_project(const Communicator& world, Options options) {
  Session session(world, options);
  Backend& backend = session.backend();
  std::optional<hdf5::Dataset> dataset;
  Setup setup;
  Remarks remarks;
  world.agree([&] {
    const hdf5::Reader file = open_input(options.input.value());
    make_absolute(options.input);
    options.dataset = options.dataset.value_or(kDataPath);
    dataset.emplace(file.dataset(*options.dataset));
    require_volume_axes(file, *options.dataset);
    setup = setup_from_volume(options, file, dataset->extent(), remarks);
  });
  DistributedProblem problem(
      session, options, setup.geometry(), setup.grid,
      [](const Subproblem& part, const Coverage& /*coverage*/) {
        return bytes_of<float>(part.volume_extent().size() + part.scan_extent().size());
      });
  SharedOutput output(session, options, {{kDataPath, setup.geometry().extent()}});
  session.log().line("Volume", dataset->label());
  describe(session.log(), setup);
  describe(session.log(), remarks);
  problem.describe();

  std::optional<Field> volume;
  std::optional<Field> scan;
  world.agree([&] {
    volume.emplace(backend, problem.part().volume_extent());
    scan.emplace(backend, problem.part().scan_extent());
    session.profile().measure(Phase::read,
                              [&] { load_slab(*dataset, problem.share().slab, backend, *volume); });
  });
  problem.system().projector.forward(*volume, *scan);
  world.agree([&] {
    session.profile().measure(Phase::write, [&] { write_owned_rows(problem, *scan, backend, output); });
  });
  output.finish(options, [&](hdf5::Writer& file) {
    write_scan_description(file, setup.resolved, name_of(Values::line_integrals));
    file.set("/process", "kernel", problem.kernel());
  });
  session.report();
}

}  // namespace strata
