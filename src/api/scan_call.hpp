// Runs a library call whose input is a scan, in a file or in an array.
#pragma once

#include "api/call_context.hpp"
#include "api/file_probe.hpp"
#include "io/hdf5.hpp"

namespace strata::internal {

/// `projections` holds the scan if it is an array, and is empty if `name` is its path.
struct ScanArgument {
  std::string name = "`projections`";
  std::vector<InputArray> projections{};
  bool is_divided = false;  ///< whether each rank gives only some of the views
};

/// Calls `work(call_context, request)` on every rank, where the request has the scan as its source.
template <class Work>
void run_scan_call(CallKind kind, const ScanArgument& scan, int output_device, const Settings& settings,
                   const Context& context, Work work) {
  Call::run(context, [&](Call& call) {
    const hdf5::ErrorSilencer quiet;
    const bool is_file = scan.projections.empty();
    probe_files_if_safe(is_file ? std::optional(scan.name) : std::nullopt, settings, kind);
    std::vector<InputArray> alike = scan.projections;
    if (scan.is_divided) alike.front().shape.front() = 0;  // the ranks' numbers of views may differ
    CallContext call_context(call, settings, kind, alike, output_device);
    Config request = call_context.request();
    call_context.world().collective_try([&] {
      request.scan.source = {scan.name,
                             is_file ? nullptr : call_context.frames_of(scan.projections.front(), scan.name)};
    });
    work(call_context, request);
    call_context.finish();
  });
}

}  // namespace strata::internal
