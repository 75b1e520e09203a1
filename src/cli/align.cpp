// strata align: finds a scan's geometry from its views, and writes it as a deck for the other commands.
#include "cli/commands.hpp"
#include "cli/report_json.hpp"
#include "core/text.hpp"
#include "io/safety/pending_file.hpp"
#include "options/deck.hpp"
#include "output/alignment_files.hpp"
#include "pipeline/scan_input.hpp"
#include "setup/describe.hpp"

namespace strata::internal {
namespace {

Json alignment_json(const Alignment& alignment, const Diagnostics& diagnostics) {
  Json json{{"applied", alignment.is_applied},
            {"residual_before", alignment.residuals[0]},
            {"residual_after", alignment.residuals[1]},
            {"binning", alignment.binning},
            {"constants", Json::object()}};
  for (const CalibratedValue& constant : alignment.constants) {
    const auto& uncertainty = constant.uncertainty;
    json["constants"][underscored(constant.key)] = {
        {"value", uncertainty ? Json(constant.value) : Json()},
        {"uncertainty", uncertainty ? Json(*uncertainty) : Json()},
        {"applied", constant.is_applied}};
  }
  const auto members = std::span(kPoseMembers).first(pose_columns(alignment.poses));
  for (const ViewPose& pose : alignment.poses) {
    Json& line = json["shifts"].emplace_back();
    for (const auto member : members) line.push_back(pose.*member);
  }
  add_diagnostics(json, diagnostics);
  return json;
}

}  // namespace

ExitStatus run_align(const Communicator& world, const Config& request) {
  Config settings;
  world.collective_try([&] {
    settings = with_default_alignment(request);
    if (!lower_case(request.output.path.value()).ends_with(".toml"))
      throw InputError("the geometry is written as a deck. Give -o a name that ends in .toml");
  });
  Session session(world, request.run, front_end_for(request));
  RunOutputs outputs(session, settings, ResultKind::deck);
  Diagnostics diagnostics;
  const ScanInput input(session, settings, UnknownAxis::find, diagnostics, [&] { outputs.claim(); });
  const Alignment& alignment = input.alignment().value();
  const Log& log = session.log();
  input.describe(log);
  describe_geometry(log, input.setup());
  describe(log, diagnostics);
  session.describe_backend();
  write_alignment_files(outputs, alignment);
  world.on_rank_zero([&] {
    const std::string deck = deck_of(with_shifts_file(input.reusable_settings(), outputs));
    save_bytes(outputs.result.value(), std::as_bytes(std::span(deck)));
    if (request.output.json) print(alignment_json(alignment, diagnostics));
  });
  log.line("Wrote", request.output.path.value() + ", which the other commands take with --config");
  outputs.report();
  return ExitStatus::done;
}

}  // namespace strata::internal
