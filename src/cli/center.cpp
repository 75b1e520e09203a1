// strata center: finds the rotation axis, or reconstructs one slice at many values of an option for the user
// to choose from.
#include "cli/commands.hpp"
#include "cli/report_json.hpp"
#include "cli/sweep.hpp"
#include "core/text.hpp"
#include "options/option_table.hpp"
#include "setup/describe.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

bool wants_sweep(const Config& request) { return request.sweep.values || request.output.path; }

OptionSweep sweep_of(const Config& request) {
  if (!wants_sweep(request)) return {};
  if (!lower_case(request.output.path.value_or("")).ends_with(".png"))
    throw InputError("a sweep writes a picture. Give -o a name that ends in .png");
  return parse_sweep(request.sweep.values.value_or("auto"));
}

/// The request with this command's defaults, and with the sweep's middle value.
Config settings_for(const Config& request, const OptionSweep& sweep, Diagnostics& diagnostics) {
  Config settings = request;
  if (sweep.is_of_centre())
    settings.geometry.searches_axis =
        sweep.values.empty() && !(wants_sweep(request) && request.geometry.orbit.center);
  if (settings.geometry.searches_axis) settings.geometry.orbit.center.reset();
  if (!sweep.values.empty())
    settings = with_swept_value(settings, sweep, sweep.values[sweep.values.size() / 2]);
  settings.solver.algorithm = request.solver.algorithm.value_or(Algorithm::fbp);
  if (!wants_sweep(request))
    settings.run.backend = BackendChoice::cpu;  // a GPU would only take time to start
  settings = with_checked_solver(settings, diagnostics);
  if (!sweep.is_of_centre() && !recorded_settings(settings).contains(sweep.key))
    throw InputError("--algorithm {} does not use --{}. Give a method that does",
                     name_of(settings.solver.algorithm.value()), sweep.key);
  return settings;
}

Json as_json(const std::optional<FoundAxis>& axis, const OptionSweep& sweep,
             const std::vector<double>& sharpness, const Diagnostics& diagnostics) {
  Json json = Json::object();
  if (axis)
    json = {{"center", axis->center},
            {"tilt", axis->roll},
            {"confidence", axis->confidence},
            {"found", axis->doubt == nullptr}};
  if (!sharpness.empty())
    json.update({{"sweep", sweep.values}, {"option", sweep.key}, {"sharpness", sharpness}});
  add_diagnostics(json, diagnostics);
  return json;
}

}  // namespace

ExitStatus run_center(const Communicator& world, const Config& request) {
  Diagnostics diagnostics;
  OptionSweep sweep;
  Config settings;
  world.collective_try([&] {
    sweep = sweep_of(request);
    settings = settings_for(request, sweep, diagnostics);
  });
  Session session(world, settings.run, front_end_for(request));
  RunOutputs outputs(session, request, ResultKind::figure);
  const ScanInput input(session, settings, UnknownAxis::find, diagnostics, [&] { outputs.claim(); });
  const auto& axis = input.axis();
  const Log& log = session.log();
  session.require_inputs_unchanged();
  input.describe(log);
  describe(log, diagnostics);
  std::vector<double> sharpness;
  if (wants_sweep(request)) {
    std::vector<double>& values = sweep.values;
    if (values.empty()) {
      const double step = static_cast<double>(input.setup().binning.columns) / 2;
      const double centre = input.settings().geometry.orbit.center.value();
      values = swept_values(centre - 4 * step, centre + 4 * step, step);
    }
    sharpness = write_sweep(outputs, input, sweep);
    const auto best = std::ranges::max_element(sharpness);
    log.line("Wrote", fmt::format("{}: {} from {} to {}", request.output.path.value(),
                                  counted(count_of(values), sweep.is_of_centre() ? "centre" : "value"),
                                  values.front(), values.back()));
    log.line("Sharpest", fmt::format("--{} {}, with a score of {:.3f}", sweep.key,
                                     values[best - sharpness.begin()], *best));
  }
  if (axis && axis->doubt == nullptr) {
    const double roll = input.settings().geometry.orbit.detector_roll.value_or(0);
    log.line("Use", fmt::format("--center {}{}", axis->center,
                                roll == 0 ? "" : fmt::format(" --detector-roll {}", roll)));
  }
  if (request.output.json && world.rank() == 0) print(as_json(axis, sweep, sharpness, diagnostics));
  return ExitStatus::done;
}

}  // namespace strata::internal
