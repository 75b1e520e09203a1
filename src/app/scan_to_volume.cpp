#include "app/scan_to_volume.hpp"

#include "core/text.hpp"
#include "io/pipeline.hpp"
#include "io/preview.hpp"

namespace strata {

ScanToVolume::ScanToVolume(const Communicator& world, Options options,
                           const DistributedProblem::BytesNeeded& own_bytes)
    : options_(std::move(options)), session_(world, options_) {
  Remarks remarks;
  world.agree([&] {
    scan_.emplace(options_.input.value());
    make_absolute(options_.input);
    values_ = resolve_values(*scan_, stated_values(options_), remarks);
    options_.values = name_of(values_);
    setup_ = setup_for_reading(options_, *scan_, remarks);
    if (options_.command == Command::recon) remark_on_arc(setup_.resolved, remarks);
  });
  problem_.emplace(session_, options_, setup_.geometry(), setup_.grid,
                   [&](const Subproblem& part, const Coverage& coverage) {
                     return bytes_of<float>(part.scan_extent().size()) + own_bytes(part, coverage);
                   });
  output_.emplace(session_, options_, SharedOutput::Arrays{{kDataPath, setup_.grid.extent()}});
  describe(session_.log(), *scan_, values_);
  describe(session_.log(), setup_);
  describe(session_.log(), remarks);
  problem_->describe();
}

const Field& ScanToVolume::load() {
  RepairCounts repairs{};
  session_.world().agree([&] {
    session_.profile().measure(Phase::read, [&] {
      line_integrals_.emplace(session_.backend(), problem_->part().scan_extent());
      repairs =
          load_scan(*scan_, values_, {problem_->share().views, problem_->share().rows, system().owned_rows},
                    session_.backend(), *line_integrals_);
    });
  });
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
  return *line_integrals_;
}

void ScanToVolume::save(const Field& volume, const std::string& value_unit,
                        const std::function<void(hdf5::Writer&)>& annotate) {
  const Communicator& world = session_.world();
  const Index slice_size = volume.extent().plane_size();
  Preview preview(setup_.grid.extent());
  world.agree([&] {
    session_.profile().measure(Phase::write, [&] {
      download(
          session_.backend(), problem_->slices_to_write(), slice_size,
          [&](Range slices) { return volume.plane(slices.first - problem_->share().slab.first); },
          [&](Range slices, const float* host) {
            const std::span values(host, slices.size() * slice_size);
            if (!all_finite(values))
              throw RunError(
                  "the volume overflowed, and is not written. Check --values, and the scale of the data");
            output_->write(kDataPath, slices.first * slice_size, values);
            for (Index z = slices.first; z < slices.end; ++z)
              preview.take_from(z, host + (z - slices.first) * slice_size);
          });
    });
  });
  world.sum_in_place(preview.samples());
  output_->finish(options_, [&](hdf5::Writer& file) {
    write_grid(file, kDataPath, setup_.grid, length_unit(), value_unit);
    write_geometry_used(file, setup_.geometry());
    file.set("/process", "kernel", problem_->kernel());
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
      preview.save_png(picture);
      session_.log().line("Wrote", picture.string());
    } catch (const RunError& error) {
      session_.log().warn(error.what());
    }
  }
  session_.report();
}

}  // namespace strata
