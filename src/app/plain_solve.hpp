// A solve with no checkpoints, reports or early end, for starts and sweeps.
#pragma once

#include "app/scan_input.hpp"
#include "app/solver_choice.hpp"

namespace strata {

/// Fills a problem's volume, or returns false to start from zero.
using FillStart = std::function<bool(const DistributedProblem&, Array&)>;

/// Collective. Each slice goes to `take` on one rank.
void solve_plainly(Session& session, const ScanInput& input, const Options& options, const Method& method,
                   const FillStart& fill_start, const DistributedProblem::TakeSlices& take);

}  // namespace strata
