#include "app/commands.hpp"
#include "app/report_json.hpp"
#include "app/setup.hpp"

namespace strata {
namespace {

struct Findings {
  Scan scan;
  std::optional<Values> values;
  std::optional<Setup> setup;
  Remarks remarks;
};

/// What a scan lacks is a finding here, not an error, unless the user's own options are at fault.
Findings examine(Options& options) {
  Findings found{open_scan(options), {}, {}, {}};
  const Scan& scan = found.scan;
  const auto or_warn = [&](bool lacks, auto find) {
    try {
      find();
    } catch (const InputError& error) {
      if (!lacks) throw;
      found.remarks.warnings.emplace_back(error.what());
    }
  };
  if (scan.obstacle) found.remarks.warnings.push_back(*scan.obstacle);
  if (scan.extent().plane_size() == 0) {
    append(found.remarks, scan.remarks);
    return found;
  }
  or_warn(!options.values, [&] { found.values = values_of(options, scan, found.remarks); });
  const GeometrySpec& stored = scan.geometry;
  const bool lacks_angles = stored.vectors.empty() && count_of(stored.angles) != scan.extent().planes;
  or_warn(!options.angles && !options.vectors && lacks_angles, [&] {
    found.setup = setup_for_reading(options, scan, found.remarks);
    remark_on_arc(found.setup->resolved, found.remarks);
  });
  return found;
}

Json as_json(const Findings& found) {
  const Scan& scan = found.scan;
  const Extent extent = scan.extent();
  Json json{
      {"file", scan.name}, {"format", scan.format}, {"readable", !scan.obstacle}, {"views", extent.planes}};
  if (extent.plane_size() > 0)
    json.update(
        {{"rows", extent.rows}, {"columns", extent.columns}, {"sample_type", scan.projections->type.name()}});
  json.update({{"flats", scan.flat_count()}, {"darks", frame_count(scan.darks)}});
  if (scan.open_beam) json["open_beam"] = *scan.open_beam;
  if (found.values) json["values"] = name_of(*found.values);
  const GeometrySpec& spec = found.setup ? found.setup->resolved.spec : scan.geometry;
  if (!spec.angles.empty()) json["angles"] = spec.angles;
  add_orbit(json, spec.orbit);
  if (found.setup) {
    json["geometry"] = name_of(found.setup->geometry().beam);
    json["length_units"] = found.setup->resolved.unit();
    add_grid(json, found.setup->grid);
  }
  json["assumptions"] = found.remarks.assumptions;
  json["warnings"] = found.remarks.warnings;
  return json;
}

}  // namespace

void run_inspect(const Communicator& world, Options options) {
  world.agree([&] {
    if (world.rank() != 0) return;
    const Findings found = examine(options);
    if (options.json) return print(as_json(found));
    const Log log(true);
    describe(log, found.scan, found.values);
    if (found.setup) {
      describe(log, *found.setup);
    } else if (!found.scan.geometry.angles.empty()) {
      log.line("Geometry", orbit_text(found.scan.geometry));
    }
    describe(log, found.remarks);
  });
}

}  // namespace strata
