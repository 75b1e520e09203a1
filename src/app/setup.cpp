#include "app/setup.hpp"

#include <algorithm>

#include "app/quantities.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "geometry/default_grid.hpp"
#include "geometry/orbit.hpp"
#include "geometry/validate.hpp"
#include "io/number_table.hpp"
#include "preprocess/load_scan.hpp"

namespace strata {
namespace {

constexpr Index kDefaultSide = 128;

/// From the caller, or else from the file at `path`.
std::vector<double> listed(const Options& options, const std::string& name, Options::Text& path,
                           Index per_view, const char* row_help) {
  if (const auto given = options.lists.find(name); given != options.lists.end()) {
    if (given->second.empty() || count_of(given->second) % per_view != 0)
      throw InputError("{} has {}. Give {} after another", name, counted(count_of(given->second), "number"),
                       row_help);
    return given->second;
  }
  std::vector<double> numbers = read_numbers(path.value(), per_view, row_help);
  make_absolute(path);
  return numbers;
}

/// `views` is the length of a FIRST:LAST range.
GeometrySpec stated_geometry(Options& options, Index views, Remarks& remarks) {
  GeometrySpec spec;
  spec.orbit = options.orbit;
  if (options.geometry) spec.beam = *options.geometry == name_of(Beam::cone) ? Beam::cone : Beam::parallel;
  if (options.vectors) {
    spec.vectors_source = *options.vectors;
    spec.vectors = views_from_numbers(
        listed(options, "vectors", options.vectors, kNumbersPerView, "the 12 numbers of one view"));
  }
  if (options.angles) {
    const std::string text = *options.angles;
    const std::size_t colon = text.find(':');
    const auto first = parse_number(text.substr(0, colon));
    const auto last = colon == std::string::npos ? std::nullopt : parse_number(text.substr(colon + 1));
    const bool is_range = first && last;
    spec.angles_source = is_range ? "--angles " + text : text;
    spec.angles = angles_in_degrees(is_range ? evenly_spaced(*first, *last, views)
                                             : listed(options, "angles", options.angles, 1, "one angle"),
                                    spec.angles_source, remarks);
  }
  return spec;
}

Setup with_grid(Options& options, ResolvedGeometry resolved) {
  const ScanGeometry& geometry = resolved.geometry;
  Grid grid{1, 1, 1, options.voxel_size ? *options.voxel_size : pixel_at_axis(geometry), {}};
  validate(grid);
  if (options.size.empty()) {
    grid = covering_grid(geometry, grid.voxel);
  } else {
    grid = {options.size[0], options.size[1], options.size[2], grid.voxel, {}};
  }
  if (!options.origin.empty()) grid.origin = {options.origin[0], options.origin[1], options.origin[2]};
  validate(grid);
  validate(geometry, grid);

  options.geometry = name_of(geometry.beam);
  options.orbit = resolved.spec.orbit;
  options.size = {grid.nx, grid.ny, grid.nz};
  options.voxel_size = grid.voxel;
  options.origin = {grid.origin.x, grid.origin.y, grid.origin.z};
  return {std::move(resolved), grid, grid, {}, {}, {}};
}

ResolvedGeometry geometry_of_file(Options& options, const Scan& scan, Remarks& remarks) {
  GeometrySpec stated = stated_geometry(options, scan.extent().planes, remarks);
  GeometrySpec stored = scan.geometry;
  const bool finds_axis = stated.orbit.center && std::isnan(*stated.orbit.center);
  if (finds_axis) stated.orbit.center = stored.orbit.center = stored.orbit.detector_roll = std::nullopt;
  for (GeometrySpec* spec : {&stated, &stored}) {
    for (double& angle : spec->angles) angle = options.reverse ? 0 - angle : angle;
  }
  ResolvedGeometry resolved = resolve_geometry(stated, stored, scan.extent(), remarks);
  if (resolved.spec.angles.empty() && (finds_axis || options.reverse)) {
    throw InputError(
        "the geometry is the vectors of {}, which fix the axis and its sense. Give an orbit with --angles",
        resolved.spec.vectors_source);
  }
  if (!resolved.has_center) {
    remarks.assumptions.push_back(
        fmt::format("the axis is at the middle column, {}{} (--center)", resolved.spec.orbit.center.value(),
                    options.command == Command::backproject ? "" : ", until recon finds it"));
  }
  return resolved;
}

template <class T>
void keep_only(std::vector<T>& items, const std::vector<Index>& kept) {
  if (items.empty()) return;
  for (std::size_t i = 0; i < kept.size(); ++i) items[i] = items[kept[i]];
  items.resize(kept.size());
}

}  // namespace

Setup setup_for_reading(Options& options, const Scan& scan, Remarks& remarks) {
  const Extent file = scan.extent();
  append(remarks, scan.remarks);
  ResolvedGeometry resolved = geometry_of_file(options, scan, remarks);
  Selection selection = selection_of(options, file);
  const Pick& pick = selection.pick;
  air_of(options, file);  // only to check it
  Corrections corrections = corrections_of(options, scan, resolved);
  if (const auto center = resolved.spec.orbit.center)
    corrections.rings.axis = *center - static_cast<double>(pick.columns.first);

  ScanGeometry& geometry = resolved.geometry;
  keep_only(geometry.views, pick.frames);
  keep_only(resolved.spec.angles, pick.frames);
  keep_only(resolved.spec.vectors, pick.frames);
  const Extent used{count_of(pick.frames), count_of(pick.rows), pick.columns.size()};
  const Sampling binning{lesser(selection.bin, used.rows), selection.bin, 0};
  // The default grid follows the rows that are left.
  const bool follows = options.origin.empty() && (used.rows != file.rows || used.rows % binning.rows != 0);
  const double height = follows ? height_seen(geometry) : 0;
  geometry = resampled(cropped(std::move(geometry), {pick.rows.front(), pick.rows.back() + 1}, pick.columns),
                       binning, {used.columns / binning.columns, used.rows / binning.rows});
  if (follows) options.origin = {0, 0, height_seen(geometry) - height};
  // A sinogram's one row is binned only across, and is still one slice.
  for (View& view : geometry.views)
    view.v = static_cast<double>(binning.columns) / static_cast<double>(binning.rows) * view.v;

  Setup setup = with_grid(options, std::move(resolved));
  if (options.slices)
    setup.grid = sliced(setup.grid, parse_range(*options.slices, setup.grid.nz, "--slices"));
  // Filtered back-projection may widen the detector to twice its columns.
  setup.loading_bytes = loading_bytes(corrections, used, 2 * setup.geometry().detector.columns);
  setup.selection = std::move(selection);
  setup.binning = binning;
  setup.is_reduced = setup.geometry().extent() != file;
  setup.corrections = std::move(corrections);
  return setup;
}

Setup setup_for_writing(Options& options, std::optional<double> voxel_in_millimetres, Remarks& remarks) {
  if (options.detector.empty()) {
    options.detector = options.size.empty()
                           ? std::vector{kDefaultSide, kDefaultSide}
                           : std::vector{greater(options.size[0], options.size[1]), options.size[2]};
  }
  Extent extent{options.views.value_or(divide_up(options.detector[0] * 3, 2)), options.detector[1],
                options.detector[0]};
  validate_scan_extent(extent);
  GeometrySpec stated = stated_geometry(options, extent.planes, remarks);
  OrbitNumbers& orbit = stated.orbit;
  if (!options.vectors && !options.angles) {
    const bool half_turn = !orbit.sod && !orbit.lamino_angle && !orbit.helix_pitch;
    const double arc = half_turn ? 180 : 360;
    stated.angles = evenly_spaced(0, arc - arc / static_cast<double>(extent.planes), extent.planes);
  }
  if (!options.vectors && !orbit.pixel_size && voxel_in_millimetres) {
    orbit.pixel_size = *voxel_in_millimetres * (orbit.sod > 0. && orbit.sdd ? *orbit.sdd / *orbit.sod : 1);
  }
  extent.planes =
      options.views.value_or(options.vectors ? count_of(stated.vectors) : count_of(stated.angles));
  options.views = extent.planes;
  return with_grid(options, resolve_geometry(stated, {}, extent, remarks));
}

std::string orbit_text(const GeometrySpec& spec) {
  if (spec.angles.empty()) return "vectors of " + spec.vectors_source;
  std::string text = fmt::format("{:g} to {:g} degrees", spec.angles.front(), spec.angles.back());
  for (const OrbitField& field : kOrbitFields) {
    if (const auto value = spec.orbit.*field.member) text += fmt::format(", {} {:g}", field.name, *value);
  }
  return text;
}

void describe(const Log& log, const Scan& scan, std::optional<Values> values) {
  const Extent extent = scan.extent();
  const bool knows_frames = extent.plane_size() > 0;
  std::string beam = scan.open_beam ? fmt::format("an open beam of {:g}", *scan.open_beam)
                                    : counted(scan.flat_count(), "flat");
  if (scan.flats.size() > 1) beam += fmt::format(" in {} groups", scan.flats.size());
  log.line("Scan", fmt::format("{}: {}{}{}, {}, {}", scan.name, scan.format,
                               knows_frames ? ", " + scan.projections->type.name() : "",
                               values ? fmt::format(" {}", name_of(*values)) : "", beam,
                               counted(frame_count(scan.darks), "dark")));
  log.line("", counted(extent.planes, "view") +
                   (knows_frames ? fmt::format(" of {} by {}", counted(extent.rows, "row"),
                                               counted(extent.columns, "column"))
                                 : ""));
}

void describe(const Log& log, const Setup& setup) {
  const Grid& grid = setup.grid;
  if (const Pick& pick = setup.selection.pick; setup.is_reduced) {
    log.line("Used",
             fmt::format("{}, rows {}:{} and columns {}:{}, binned by {}",
                         counted(count_of(pick.frames), "view"), pick.rows.front(), pick.rows.back() + 1,
                         pick.columns.first, pick.columns.end, setup.selection.bin));
  }
  log.line("Geometry",
           fmt::format("{} beam, {}", name_of(setup.geometry().beam), orbit_text(setup.resolved.spec)));
  log.line("Grid", fmt::format("{} x {} x {} voxels of {:g} {}, centred on ({:g}, {:g}, {:g})", grid.nx,
                               grid.ny, grid.nz, grid.voxel, setup.resolved.unit(), grid.origin.x,
                               grid.origin.y, grid.origin.z));
}

void describe(const Log& log, const Remarks& remarks) {
  for (const std::string& assumption : remarks.assumptions) log.line("Assumed", assumption);
  for (const std::string& warning : remarks.warnings) log.warn(warning);
}

}  // namespace strata
