#include "app/setup.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "geometry/default_grid.hpp"
#include "geometry/orbit.hpp"
#include "geometry/validate.hpp"
#include "io/number_table.hpp"

namespace strata {
namespace {

constexpr Index kDefaultSide = 128;

std::vector<double> read_numbers(const std::string& path, Index per_line, const std::string& row_help) {
  std::vector<double> numbers;
  for (const auto& row : read_number_table(path, per_line, per_line, row_help))
    numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

/// `views` is the length of a FIRST:LAST range.
GeometrySpec stated_geometry(Options& options, Index views, Remarks& remarks) {
  GeometrySpec spec;
  spec.orbit = options.orbit;
  if (options.geometry) spec.beam = *options.geometry == name_of(Beam::cone) ? Beam::cone : Beam::parallel;
  if (options.vectors) {
    spec.vectors =
        views_from_numbers(read_numbers(*options.vectors, kNumbersPerView, "the 12 numbers of one view"));
    spec.vectors_source = *options.vectors;
    make_absolute(options.vectors);
  }
  if (options.angles) {
    const std::string text = *options.angles;
    const std::size_t colon = text.find(':');
    const auto first = parse_number(text.substr(0, colon));
    const auto last = colon == std::string::npos ? std::nullopt : parse_number(text.substr(colon + 1));
    const bool is_range = first && last;
    spec.angles_source = is_range ? "--angles " + text : text;
    spec.angles =
        angles_in_degrees(is_range ? evenly_spaced(*first, *last, views) : read_numbers(text, 1, "one angle"),
                          spec.angles_source, remarks);
    if (!is_range) make_absolute(options.angles);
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
  return {std::move(resolved), grid};
}

std::string orbit_text(const ResolvedGeometry& resolved) {
  const GeometrySpec& spec = resolved.spec;
  if (spec.angles.empty()) return "vectors of " + spec.vectors_source;
  std::string text = fmt::format("{:g} to {:g} degrees", spec.angles.front(), spec.angles.back());
  for (const OrbitField& field : kOrbitFields) {
    if (const auto value = spec.orbit.*field.member) text += fmt::format(", {} {:g}", field.name, *value);
  }
  return text;
}

}  // namespace

void make_absolute(Options::Text& path) { path = std::filesystem::absolute(path.value()).string(); }

std::optional<Values> stated_values(const Options& options) {
  if (!options.values) return std::nullopt;
  return static_cast<Values>(std::find(kValuesNames.begin(), kValuesNames.end(), *options.values) -
                             kValuesNames.begin());
}

Setup setup_for_reading(Options& options, const ScanFile& scan, Remarks& remarks) {
  const Extent extent = scan.projections().extent();
  const GeometrySpec stated = stated_geometry(options, extent.planes, remarks);
  Remarks on_file;
  const GeometrySpec stored = read_geometry(scan.file(), on_file);
  const bool uses_stored_angles = !options.angles && !options.vectors;
  if (uses_stored_angles)
    remarks.assumptions.insert(remarks.assumptions.end(), on_file.assumptions.begin(),
                               on_file.assumptions.end());
  return with_grid(options, resolve_geometry(stated, stored, extent, remarks));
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

void describe(const Log& log, const ScanFile& scan, std::optional<Values> values) {
  log.line("Scan", fmt::format("{}: {}{}, {}, {}", scan.file().name(), scan.projections().type_name(),
                               values ? fmt::format(" {}", name_of(*values)) : "",
                               counted(frame_count(scan.flats()), "flat"),
                               counted(frame_count(scan.darks()), "dark")));
  const Extent extent = scan.projections().extent();
  log.line("", fmt::format("{} of {} by {}", counted(extent.planes, "view"), counted(extent.rows, "row"),
                           counted(extent.columns, "column")));
}

void describe(const Log& log, const Setup& setup) {
  const Grid& grid = setup.grid;
  log.line("Geometry",
           fmt::format("{} beam, {}", name_of(setup.geometry().beam), orbit_text(setup.resolved)));
  log.line("Grid", fmt::format("{} x {} x {} voxels of {:g} {}, centred on ({:g}, {:g}, {:g})", grid.nx,
                               grid.ny, grid.nz, grid.voxel, setup.resolved.unit(), grid.origin.x,
                               grid.origin.y, grid.origin.z));
}

void describe(const Log& log, const Remarks& remarks) {
  for (const std::string& assumption : remarks.assumptions) log.line("Assumed", assumption);
  for (const std::string& warning : remarks.warnings) log.warn(warning);
}

}  // namespace strata
