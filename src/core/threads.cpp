#include "core/threads.hpp"

#include <sched.h>

#include <future>
#include <vector>

namespace strata {

void share_among_cores(Index count, Index item_bytes, const std::function<void(Range)>& work) {
  constexpr Index kLeastBytes = Index{1} << 21;
  constexpr Index kMostThreads = 8;
  cpu_set_t allowed{};
  const Index cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  const auto threads = clamped<Index>(count * item_bytes / kLeastBytes, 1, lesser(cores, kMostThreads));
  std::vector<std::future<void>> others;
  for (Index thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, work, even_share({0, count}, threads, thread)));
  work(even_share({0, count}, threads, 0));
  for (std::future<void>& other : others) other.get();
}

}  // namespace strata
