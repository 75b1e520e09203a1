// Spreads work on the host over the cores that this process may use. Even copying needs that,
// since one core alone is far slower than the memory and than the link to a GPU.
#pragma once

#include <functional>

#include "core/index.hpp"

namespace strata::internal {

/// The threads of a parallel loop. OMP_NUM_THREADS sets their number. Otherwise there is one for each
/// hardware thread that the process may run on, within its share and within its cgroup's quota.
int host_threads();

/// Tells that other processes run on the same cores, and that this one's share is `threads`.
void share_host_threads(int threads);

/// Calls `work` for each index below `count`, in any order and in parallel. An exception is rethrown.
void parallel_for_each(Index count, const std::function<void(Index)>& work);

/// Divides `count` items of `item_bytes` each into even ranges, and calls `work` for each range in parallel,
/// on some of the cores that the process may use. A small amount of data is handled on the calling thread. An
/// exception from any range is rethrown.
void parallel_for_ranges(Index count, Index item_bytes, const std::function<void(Range)>& work);

/// Ends the idle threads of a Kokkos with OpenMP, which wait for this thread's next loop. A forked process
/// does not inherit them, and would otherwise wait for them forever.
void end_worker_threads();

}  // namespace strata::internal
