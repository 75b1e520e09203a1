// Decides how many ranks work on one scan of a batch. Groups of that many take whole scans, side by side.
#pragma once

#include "batch/members.hpp"
#include "runtime/session.hpp"

namespace strata::internal {

/// Collective. It divides the number of the session's ranks. Unless the batch states it, it is the number
/// with which the plan of the first scan expects all `members` to be done soonest.
Index ranks_per_scan(Session& session, const Config& batch, const std::vector<Member>& members);

}  // namespace strata::internal
