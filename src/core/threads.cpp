#include "core/threads.hpp"

#include <omp.h>

#include <atomic>
#include <cstdlib>
#include <limits>

#include "core/host.hpp"
#include "core/thread_pool.hpp"

namespace strata::internal {
namespace {

std::atomic<int> thread_share = std::numeric_limits<int>::max();

}  // namespace

int host_threads() {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return omp_get_max_threads();
  static const Index quota = host_core_quota();
  return static_cast<int>(clamped<Index>(lesser<Index>(thread_share, quota), 1, omp_get_num_procs()));
}

void share_host_threads(int threads) { thread_share = threads; }

void parallel_for_each(Index count, const std::function<void(Index)>& work) {
  run_in_pool(count, work, static_cast<int>(lesser<Index>(count, host_threads())) - 1);
}

void parallel_for_ranges(Index count, Index item_bytes, const std::function<void(Range)>& work) {
  constexpr Index kLeastBytes = Index{1} << 21;
  constexpr int kMostThreads = 8;
  const int threads = lesser(host_threads(), kMostThreads);
  const auto ranges = clamped<Index>(count * item_bytes / kLeastBytes, 1, threads);
  parallel_for_each(ranges, [&](Index range) { work(even_share({0, count}, ranges, range)); });
}

void end_worker_threads() {
  // The result is ignored: the call fails only within a parallel region, whose threads are not idle.
  static_cast<void>(omp_pause_resource_all(omp_pause_soft));
}

}  // namespace strata::internal
