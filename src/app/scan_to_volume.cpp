#include "app/scan_to_volume.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "io/pipeline.hpp"

namespace strata {

ScanToVolume::ScanToVolume(const Communicator& world, Options options, Remarks remarks,
                           const ChooseTask& choose_task)
    : options_(std::move(options)), session_(world, options_) {
  Task task;
  world.agree([&] {
    scan_.emplace(options_.input.value());
    make_absolute(options_.input);
    values_ = resolve_values(*scan_, stated_values(options_), remarks);
    options_.values = name_of(values_);
    setup_ = setup_for_reading(options_, *scan_, remarks);
    if (options_.command == Command::recon) remark_on_arc(setup_.resolved, remarks);
    task = choose_task(options_, setup_, remarks);
  });
  sampling_ = task.sampling;
  planner_.emplace(session_, options_, task.geometry, task.grid, task.needs);
  planner_->plan(planner_->block_from(0));
  output_.emplace(session_, options_, SharedOutput::Arrays{{kDataPath, setup_.grid.extent()}});
  preview_.emplace(setup_.grid.extent());
  describe(session_.log(), *scan_, values_);
  describe(session_.log(), setup_);
  if (task.grid.extent() != setup_.grid.extent())
    session_.log().line("", fmt::format("solved as {} x {} x {}, with the padding", task.grid.nx,
                                        task.grid.ny, task.grid.nz));
  describe(session_.log(), remarks);
  planner_->describe();
}

Array ScanToVolume::load(DistributedProblem& problem) {
  Array scan = read(problem, sampling_, repairs_);
  if (problem.slices().end == problem.part().grid.nz) report_repairs();
  return scan;
}

Array ScanToVolume::load_uncounted(DistributedProblem& problem, Sampling sampling) {
  RepairCounts unreported{};
  return read(problem, sampling, unreported);
}

Array ScanToVolume::read(DistributedProblem& problem, Sampling sampling, RepairCounts& repairs) {
  std::optional<Array> scan;
  session_.world().agree([&] {
    session_.profile().measure(Phase::read, [&] {
      scan = problem.store().make(problem.part().scan_extent());
      const RepairCounts made =
          load_scan(*scan_, values_,
                    {problem.share().views, problem.share().rows, sampling,
                     problem.owned_rows_in_compute_memory(), problem.spare_bytes(*scan)},
                    session_.backend(), *scan);
      for (std::size_t kind = 0; kind < made.size(); ++kind) repairs.at(kind) += made.at(kind);
    });
  });
  return std::move(*scan);
}

void ScanToVolume::report_repairs() {
  RepairCounts repairs = repairs_;
  for (Index& count : repairs) count = session_.world().sum(count);
  const Log& log = session_.log();
  if (repairs[kFilled] > 0)
    log.line("Repaired",
             counted(repairs[kFilled], "pixel") + " from neighbours: not finite, or flat not above dark");
  if (repairs[kBlocked] > 0)
    log.line("Repaired", counted(repairs[kBlocked], "pixel") + " as opaque: counts not above dark");
  if (repairs[kUnlit] > 0) {
    log.warn(
        fmt::format("the flat is not above the dark over whole patches, so {} had no beam and are taken as "
                    "air. Check the flats",
                    counted(repairs[kUnlit], "pixel")));
  }
}

void ScanToVolume::hand_over(const DistributedProblem& problem, const Array& volume, const TakeSlices& take) {
  session_.world().agree([&] {
    session_.profile().measure(Phase::write, [&] {
      download(
          session_.backend(), volume, problem.slices_to_write(), problem.file_buffer_bytes(),
          [&](Range slices, std::span<const float> values) {
            if (!all_finite(values))
              throw RunError(
                  "the volume overflowed, and is not written. Check --values, and the scale of the data");
            take(problem.share().slab.first + slices.first, values);
          });
    });
  });
}

void ScanToVolume::save(const DistributedProblem& problem, const Array& volume) {
  const Extent solved = problem.part().grid.extent();
  const Extent kept = setup_.grid.extent();
  if (solved == kept)
    return hand_over(problem, volume,
                     [&](Index first, std::span<const float> values) { put(first, values); });
  const Extent margin{(solved.planes - kept.planes) / 2, (solved.rows - kept.rows) / 2,
                      (solved.columns - kept.columns) / 2};
  std::vector<float> cropped(kept.plane_size());
  hand_over(problem, volume, [&](Index first, std::span<const float> values) {
    for (Index i = 0; i < count_of(values) / solved.plane_size(); ++i) {
      if (!Range{0, kept.planes}.contains(first + i - margin.planes)) continue;
      for (Index y = 0; y < kept.rows; ++y)
        std::copy_n(&values[solved.offset(i, margin.rows + y, margin.columns)], kept.columns,
                    &cropped[y * kept.columns]);
      put(first + i - margin.planes, cropped);
    }
  });
}

void ScanToVolume::put(Index first, std::span<const float> values) {
  const Index slice_size = setup_.grid.extent().plane_size();
  output_->write(kDataPath, first * slice_size, values);
  for (Index slice = 0; slice < count_of(values) / slice_size; ++slice)
    preview_->take_from(first + slice, &values[slice * slice_size]);
}

void ScanToVolume::finish(const std::string& value_unit, const std::function<void(hdf5::Writer&)>& annotate) {
  const Communicator& world = session_.world();
  world.sum_in_place(preview_->samples());
  output_->finish(options_, [&](hdf5::Writer& file) {
    write_grid(file, kDataPath, setup_.grid, setup_.resolved.unit(), value_unit);
    write_geometry_used(file, setup_.geometry());
    file.set("/process", "kernel", planner_->planner().model().kind().name);
    annotate(file);
  });
  if (world.rank() == 0) {
    // The volume is safe by now, so a picture that fails is no reason to fail.
    try {
      const auto picture = std::filesystem::path(options_.output.value()).replace_extension(".slices.png");
      if (std::error_code unknown; !options_.overwrite && std::filesystem::exists(picture, unknown)) {
        throw RunError("{} exists and is kept, so it does not show this volume. --overwrite replaces it",
                       picture.string());
      }
      preview_->save_png(picture);
      session_.log().line("Wrote", picture.string());
    } catch (const RunError& error) {
      session_.log().warn(error.what());
    }
  }
  session_.report();
}

}  // namespace strata
