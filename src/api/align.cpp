// The library's align: finds the geometry of a scan in a file or in an array.
#include "strata/align.hpp"

#include "api/scan_call.hpp"
#include "core/text.hpp"
#include "pipeline/scan_input.hpp"
#include "setup/describe.hpp"

namespace strata::internal {
namespace {

AlignmentReport report_of(const ScanInput& input) {
  const Alignment& alignment = input.alignment().value();
  AlignmentReport report{{},
                         {},
                         alignment.is_applied,
                         alignment.residuals[0],
                         alignment.residuals[1],
                         input.file().extent().planes};
  // These have the axis even where the plain search found it.
  const Settings resolved = settings_from(input.settings());
  for (const CalibratedValue& constant : alignment.constants) {
    const std::string key = underscored(constant.key);
    report.constants[key] = {constant.uncertainty ? constant.value : NAN, constant.uncertainty.value_or(NAN),
                             constant.is_applied};
    if (resolved.contains(key)) report.geometry[key] = resolved.at(key);
  }
  for (const char* key : {"center", "shifts"}) {
    if (resolved.contains(key)) report.geometry[key] = resolved.at(key);
  }
  return report;
}

AlignmentReport align_from(const ScanArgument& scan, const Output& slices, const Settings& settings,
                           const Context& context) {
  AlignmentReport report;
  const auto work = [&](CallContext& call_context, Config request) {
    Session& session = call_context.session();
    session.world().collective_try([&] { request = with_default_alignment(request); });
    Diagnostics diagnostics;
    const ScanInput input(session, request, UnknownAxis::find, diagnostics);
    input.describe(session.log());
    describe(session.log(), diagnostics);
    session.world().collective_try([&] {
      const Alignment& alignment = input.alignment().value();
      session.backend().copy(call_context.room_for(slices, alignment.slices_extent), alignment.slices.data(),
                             count_of(alignment.slices));
      session.backend().synchronize();
      report = report_of(input);
    });
  };
  run_scan_call({EntryPoint::align_call, "align"}, scan, slices.device, settings, context, work);
  return report;
}

}  // namespace
}  // namespace strata::internal

namespace strata {

using namespace internal;

AlignmentReport align(const InputArray& projections, const Output& slices, const Settings& settings,
                      const Context& context) {
  return align_from({.projections = {projections}}, slices, settings, context);
}

AlignmentReport align(const std::string& scan, const Output& slices, const Settings& settings,
                      const Context& context) {
  return align_from({scan}, slices, settings, context);
}

}  // namespace strata
