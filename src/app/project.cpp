#include <algorithm>

#include "app/commands.hpp"
#include "app/distributed_problem.hpp"
#include "app/setup.hpp"
#include "app/shared_output.hpp"
#include "geometry/validate.hpp"
#include "io/layout.hpp"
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

void load_slab(const hdf5::Dataset& dataset, const DistributedProblem& problem, Backend& backend,
               Array& volume) {
  const Extent extent = volume.extent();
  const Index slice_bytes = bytes_of<float>(extent.plane_size());
  const auto chunk = clamped<Index>(problem.spare_bytes(volume) / 2 / slice_bytes, 1, dataset.chunk().planes);
  const Index length =
      divide_up(planes_per_piece(extent.planes, slice_bytes, problem.file_buffer_bytes()), chunk) * chunk;
  upload(backend, volume, length, [&](Range slices, std::span<float> values) {
    dataset.read(slices.shifted(problem.share().slab.first), {0, extent.rows}, values.data());
    if (!all_finite(values))
      throw InputError("{} holds a value that is not finite. Replace it", dataset.label());
  });
}

/// Rows that no rank holds see no voxel, and keep the zeros of a new file.
void write_owned_rows(const DistributedProblem& problem, const Array& scan, Backend& backend,
                      SharedOutput& output) {
  const Extent held = scan.extent();
  const Extent whole{0, problem.part().geometry.detector.rows, held.columns};
  const std::vector<Index> views = problem.share().view_list();
  download(backend, scan, {0, held.planes}, problem.file_buffer_bytes(),
           [&](Range positions, std::span<const float> values) {
             for (Index position = positions.first; position < positions.end; ++position) {
               const std::span owned(&problem.owned_rows()[position * held.rows], held.rows);
               for (auto run = std::find(owned.begin(), owned.end(), 1); run != owned.end();) {
                 const auto run_end = std::find(run, owned.end(), 0);
                 const Index row = run - owned.begin();
                 output.write(kDataPath, whole.offset(views[position], problem.share().rows.first + row, 0),
                              values.subspan(held.offset(position - positions.first, row, 0),
                                             (run_end - run) * held.columns));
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
    refuse_scan(file, *options.dataset);
    setup = setup_from_volume(options, file, dataset->extent(), remarks);
  });
  SharedPlanner planner(session, options, setup.geometry(), setup.grid, {});
  DistributedProblem problem(planner, {0, setup.grid.nz});
  SharedOutput output(session, options, {{kDataPath, setup.geometry().extent()}});
  session.log().line("Volume", dataset->label());
  describe(session.log(), setup);
  describe(session.log(), remarks);
  planner.describe();

  std::optional<Array> volume;
  std::optional<Array> scan;
  world.agree([&] {
    volume = problem.store().make(problem.part().volume_extent());
    session.profile().measure(Phase::read, [&] { load_slab(*dataset, problem, backend, *volume); });
    scan = problem.store().make(problem.part().scan_extent());
  });
  problem.system().projector.forward(*volume, *scan, {});
  world.agree([&] {
    session.profile().measure(Phase::write, [&] { write_owned_rows(problem, *scan, backend, output); });
  });
  output.finish(options, [&](hdf5::Writer& file) {
    write_scan_description(file, setup.resolved, name_of(Values::line_integrals));
    file.set("/process", "kernel", planner.planner().model().kind().name);
  });
  session.report();
}

}  // namespace strata
