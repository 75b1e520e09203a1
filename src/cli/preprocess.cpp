// strata preprocess: writes a scan's corrected line integrals, as views or as sinograms.
#include "cli/commands.hpp"
#include "cli/front_end.hpp"
#include "io/layout.hpp"
#include "output/output_format.hpp"
#include "output/shared_output.hpp"
#include "output/volume_export.hpp"
#include "pipeline/corrected_views.hpp"
#include "setup/describe.hpp"
#include "setup/plan_inputs.hpp"

namespace strata::internal {
namespace {

/// This rank's share of the scan, in parts of about `most_bytes`. A part has whole views or whole sinograms.
std::vector<ScanPart> parts_to_read(const Communicator& world, Extent scan, bool by_rows, Index most_bytes) {
  const Index count = by_rows ? scan.rows : scan.planes;
  std::vector<ScanPart> parts;
  for_each_piece(
      even_share({0, count}, world.size(), world.rank()),
      greater<Index>(1, most_bytes / bytes_of<float>(scan.size() / count)), [&](Range piece) {
        parts.push_back(by_rows ? ScanPart{{0, scan.planes}, piece} : ScanPart{piece, {0, scan.rows}});
      });
  return parts;
}

/// `first` counts pixels from the start of the output.
using WritePixels = std::function<void(Index first, std::span<const float> values)>;

void write_views(const WritePixels& write, Extent scan, ScanPart part, std::span<const float> values) {
  const Index size = part.rows.size() * scan.columns;
  for (Index i = 0; i < part.views.size(); ++i) {
    write(scan.offset(part.views.first + i, part.rows.first, 0), values.subspan(i * size, size));
  }
}

void write_sinograms(const WritePixels& write, Range rows, const CorrectedViews& views) {
  const Extent extent = views.extent;
  std::vector<float> sinogram(extent.planes * extent.columns);
  for (Index row = 0; row < extent.rows; ++row) {
    for (Index view = 0; view < extent.planes; ++view)
      std::copy_n(&views.values[extent.offset(view, row, 0)], extent.columns,
                  &sinogram[view * extent.columns]);
    write((rows.first + row) * count_of(sinogram), sinogram);
  }
}

/// The geometry to store with the corrected pixels.
ResolvedGeometry stored_geometry(const Setup& setup) {
  ResolvedGeometry stored{setup.geometry(), geometry_of_used_pixels(setup)};
  // An orbit cannot say that it is mirrored, and without angles the file's vectors are used.
  if (setup.geometry_settings.right_handed) {
    stored.spec.angles.clear();
    stored.spec.vectors = stored.geometry.views;
  }
  return stored;
}

void write_corrected_scan(RunOutputs& outputs, const Config& request) {
  constexpr Index kLargestPart = Index{1} << 28;
  Session& session = outputs.session();
  const Communicator& world = session.world();
  Diagnostics diagnostics;
  // Ring removal spares the axis, so the axis is found as a reconstruction would find it.
  ScanInput input(session, request, UnknownAxis::find, diagnostics, [&] { outputs.claim(); });
  const Setup& setup = input.setup();
  const Extent scan = setup.geometry().extent();
  const bool as_sinograms = request.output.as_sinograms;
  const Extent images = as_sinograms ? Extent{scan.rows, scan.planes, scan.columns} : scan;
  // Rings are found from all views of a row.
  const bool by_rows = as_sinograms || input.corrections().rings.in_use();
  const Index least_part = bytes_of<float>(scan.size() / (by_rows ? scan.rows : scan.planes));
  session.require_memory(2 * least_part + setup.loading_bytes);
  const Index part_bytes = lesser(kLargestPart, machine_of(session.hardware(), request.run).memory / 4);
  session.allow_pass_over(input.used().extent());

  const Config& settings = input.settings();
  std::optional<SharedOutput> scan_file;
  std::optional<VolumeExport> volume_file;
  if (output_format(request.output) == OutputFormat::hdf5) {
    scan_file.emplace(outputs, settings, SharedOutput::Arrays{{kDataPath, images}},
                      geometry_numbers(setup.geometry()));
  } else {
    volume_file.emplace(outputs, settings, images, 0,
                        Delivery{.is_in_whole_slices = as_sinograms || !by_rows});
    volume_file->begin_slices(images.planes);
  }
  const auto write = [&](Index first, std::span<const float> values) {
    scan_file ? scan_file->write(kDataPath, first, values) : volume_file.value().put(first, values);
  };
  input.describe(session.log());
  describe_geometry(session.log(), setup);
  describe(session.log(), diagnostics);
  session.describe_backend();

  if (by_rows) input.cache_all_rows();
  RepairCounts repairs{};
  world.collective_try([&] {
    for (const ScanPart& part : parts_to_read(world, scan, by_rows, part_bytes)) {
      CorrectedViews views;
      input.measure_loading(
          [&] { views = read_corrected(input, input.corrections(), part, session.backend(), part_bytes); });
      add(repairs, views.repairs);
      session.profile().measure(Phase::write, [&] {
        as_sinograms ? write_sinograms(write, part.rows, views)
                     : write_views(write, scan, part, views.values);
      });
    }
  });
  session.require_inputs_unchanged();
  input.check_loaded(true);
  input.report(repairs);
  if (volume_file) {
    const Grid grid{images.columns, images.rows, images.planes, length(setup.geometry().views.front().u), {}};
    volume_file->finish(settings, {grid, setup.resolved.unit(), "", ""}, {});
  } else {
    scan_file.value().finish(settings, [&](hdf5::Writer& file) {
      write_scan_description(file, stored_geometry(setup), name_of(Values::line_integrals), as_sinograms);
    });
  }
}

}  // namespace

ExitStatus run_preprocess(const Communicator& world, const Config& request) {
  Session session(world, request.run, front_end_for(request));
  RunOutputs outputs(session, request, ResultKind::images);
  restarting_on_late_findings(request,
                              [&](const Config& settings) { write_corrected_scan(outputs, settings); });
  outputs.report();
  return ExitStatus::done;
}

}  // namespace strata::internal
