// Runs the steps of a loop on several threads. It stands in for OpenMP, whose threads spin while they wait
// and must all arrive before a loop can end. Four small runs that share two cores take seven times as long
// with those.
#pragma once

#include <functional>

#include "core/index.hpp"

namespace strata::internal {

/// Calls `work` for each index below `count`, on the calling thread and up to `helpers` others. The caller
/// waits only for helpers that have begun a step. An exception is rethrown. Several threads may call this at
/// once.
void run_in_pool(Index count, const std::function<void(Index)>& work, int helpers);

}  // namespace strata::internal
