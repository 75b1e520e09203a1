#include "app/scan_to_volume.hpp"

#include <algorithm>

#include "app/deck.hpp"
#include "app/output_format.hpp"
#include "core/text.hpp"
#include "io/layout.hpp"

namespace strata {
namespace {

std::filesystem::path picture_path(const Options& options) {
  std::filesystem::path path = output_path(options);
  if (output_format(options) != OutputFormat::tiff_folder) path.replace_extension();
  return path += ".slices.png";
}

}  // namespace

ScanToVolume::ScanToVolume(const Communicator& world, Options options, Remarks remarks,
                           const ChooseTask& choose_task)
    : options_(std::move(options)), session_(world, options_), input_(session_, options_, remarks) {
  world.agree([&] {
    if (options_.command == Command::recon) remark_on_arc(setup().resolved, remarks);
    task_ = choose_task(options_, setup(), remarks);
  });
  planner_.emplace(session_, options_, task_.geometry, task_.grid, task_.needs);
  planner_->plan(planner_->block_from(0));
  output_.emplace(session_, options_, SharedOutput::Arrays{{kDataPath, setup().grid.extent()}});
  if (output_format(options_) != OutputFormat::hdf5) export_.emplace();
  preview_.emplace(setup().grid.extent());
  input_.describe(session_.log());
  describe(session_.log(), setup());
  if (task_.grid.extent() != setup().grid.extent())
    session_.log().line("", fmt::format("solved as {} x {} x {}, with the margin", task_.grid.nx,
                                        task_.grid.ny, task_.grid.nz));
  describe(session_.log(), remarks);
  planner_->describe();
}

Array ScanToVolume::load(DistributedProblem& problem) {
  Array scan = input_.load(problem, task_, repairs_);
  if (problem.slices().end == problem.part().grid.nz) report_repairs();
  return scan;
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
  if (repairs[kZingers] > 0)
    log.line("Repaired", counted(repairs[kZingers], "pixel") + " from the median: zingers");
  if (repairs[kUnlit] > 0) {
    log.warn(
        fmt::format("the flat is not above the dark over whole patches, so {} had no beam and are taken as "
                    "air. Check the flats",
                    counted(repairs[kUnlit], "pixel")));
  }
}

void ScanToVolume::save(const DistributedProblem& problem, const Array& volume) {
  const Extent solved = problem.part().grid.extent();
  const Extent kept = setup().grid.extent();
  if (solved == kept)
    return problem.hand_over(volume, [&](Index first, std::span<const float> values) { put(first, values); });
  const Extent margin{first_slice_in(problem.part().grid, setup().grid), (solved.rows - kept.rows) / 2,
                      (solved.columns - kept.columns) / 2};
  std::vector<float> cropped(kept.plane_size());
  problem.hand_over(volume, [&](Index first, std::span<const float> values) {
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
  const Index slice_size = setup().grid.extent().plane_size();
  output_->write(kDataPath, first * slice_size, values);
  if (export_) export_->observe(values);
  for (Index slice = 0; slice < count_of(values) / slice_size; ++slice)
    preview_->take_from(first + slice, &values[slice * slice_size]);
}

void ScanToVolume::finish(const std::string& value_unit, const std::function<void(hdf5::Writer&)>& annotate) {
  const Communicator& world = session_.world();
  world.sum_in_place(preview_->samples());
  if (export_) {
    export_->write(session_, options_, {setup().grid, setup().resolved.unit(), value_unit, deck_of(options_)},
                   *output_);
  } else {
    output_->finish(options_, [&](hdf5::Writer& file) {
      write_grid(file, kDataPath, setup().grid, setup().resolved.unit(), value_unit);
      write_geometry_used(file, setup().geometry());
      file.set("/process", "kernel", planner_->planner().model().kind().name);
      annotate(file);
    });
  }
  if (world.rank() == 0) {
    // The volume is safe by now, so a picture that fails is no reason to fail.
    try {
      const auto picture = picture_path(options_);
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
