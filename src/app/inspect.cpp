#include "app/commands.hpp"
#include "app/report_json.hpp"
#include "app/setup.hpp"

namespace strata {
namespace {

struct Findings {
  ScanFile scan;
  std::optional<Values> values;
  std::optional<Setup> setup;
  Remarks remarks;
};

/// What a scan lacks is a finding here, not an error, unless the user's own options are at fault.
Findings examine(Options& options) {
  Findings found{ScanFile(options.input.value()), {}, {}, {}};
  const auto or_warn = [&](bool lacks, auto find) {
    try {
      find();
    } catch (const InputError& error) {
      if (!lacks) throw;
      found.remarks.warnings.emplace_back(error.what());
    }
  };
  or_warn(!options.values,
          [&] { found.values = resolve_values(found.scan, stated_values(options), found.remarks); });
  Remarks unused;
  const GeometrySpec stored = read_geometry(found.scan.file(), unused);
  or_warn(!options.angles && !options.vectors && stored.angles.empty() && stored.vectors.empty(), [&] {
    found.setup = setup_for_reading(options, found.scan, found.remarks);
    remark_on_arc(found.setup->resolved, found.remarks);
  });
  return found;
}

Json as_json(const Findings& found) {
  const Extent extent = found.scan.projections().extent();
  Json json{{"file", found.scan.file().name()},
            {"views", extent.planes},
            {"rows", extent.rows},
            {"columns", extent.columns},
            {"sample_type", found.scan.projections().type_name()},
            {"flats", frame_count(found.scan.flats())},
            {"darks", frame_count(found.scan.darks())}};
  if (found.values) json["values"] = name_of(*found.values);
  if (found.setup) {
    const GeometrySpec& spec = found.setup->resolved.spec;
    json["geometry"] = name_of(found.setup->geometry().beam);
    json["length_units"] = found.setup->resolved.unit();
    if (!spec.angles.empty()) json["angles"] = spec.angles;
    add_orbit(json, spec.orbit);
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
    if (found.setup) describe(log, *found.setup);
    describe(log, found.remarks);
  });
}

}  // namespace strata
