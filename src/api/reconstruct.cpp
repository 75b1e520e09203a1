// The library's reconstruction, of a scan in a file or in an array.
#include "strata/reconstruct.hpp"

#include "api/file_probe.hpp"
#include "api/result_array.hpp"
#include "pipeline/reconstruction.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

/// `projections` holds the scan if it is an array, and is empty if `name` is its path.
Report reconstruct_from(const std::string& name, const std::vector<InputArray>& projections,
                        const Output& volume, const Settings& settings, const Context& context) {
  constexpr CallKind kKind{EntryPoint::reconstruct_call, "reconstruct"};
  Report report;
  Call::run(context, [&](Call& call) {
    const hdf5::ErrorSilencer quiet;
    probe_files_if_safe(projections.empty() ? std::optional(name) : std::nullopt, settings, kKind);
    CallContext call_context(call, settings, kKind, projections, volume.device);
    Config checked;
    Diagnostics diagnostics;
    call_context.world().collective_try([&] {
      checked = with_checked_solver(call_context.request(), diagnostics);
      checked.scan.source = call_context.scan_source(name, projections);
    });
    ResultArray result(call_context, volume);
    PlanCache plans(call_context.session());
    const Config resolved = reconstruct(call_context.session(), plans, checked, diagnostics, result);
    report = {shape_of(result.extent()), settings_from(resolved)};
    call_context.finish();
  });
  return report;
}

}  // namespace
}  // namespace strata::internal

namespace strata {

using namespace internal;

Report reconstruct(const InputArray& projections, const Output& volume, const Settings& settings,
                   const Context& context) {
  return reconstruct_from("`projections`", {projections}, volume, settings, context);
}

Report reconstruct(const std::string& scan, const Output& volume, const Settings& settings,
                   const Context& context) {
  return reconstruct_from(scan, {}, volume, settings, context);
}

}  // namespace strata
