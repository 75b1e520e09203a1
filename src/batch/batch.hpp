// Reconstructs many scans with one command. See docs/batches.md.
//
// Rank 0 lists the scans, and the ranks then form groups that each take whole scans. A scan that fails is
// reported, and the rest go on. The groups meet only at the end of a round, which is all scans, or those that
// a watched folder has just given.
#pragma once

#include "batch/members.hpp"
#include "runtime/session.hpp"

namespace strata::internal {

/// Collective. `report` shows the error of a scan. The status is that of the worst scan.
ExitStatus run_batch(const Communicator& world, const Config& request, const ScanLister& lister,
                     const FrontEnd& front_end, ReportError report);

}  // namespace strata::internal
