// How the CPU back end uses its cores, and the vector units within them.
#pragma once

#include <Kokkos_Core.hpp>

#include "core/index.hpp"
#include "core/interrupt.hpp"

// Compiles a function once for each level of x86 vector instructions; the loader picks one for the processor.
#if defined(__x86_64__) && !defined(__clang__)
#define STRATA_VECTORISED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define STRATA_VECTORISED
#endif

namespace strata {

/// Eight floats: one register with AVX, and two with SSE or NEON.
using Lanes = float __attribute__((vector_size(32), may_alias));
inline constexpr int kLanes = 8;

/// Adjacent sites that a vectorised loop takes at a time.
inline constexpr int kRunLength = 64;

/// Named in full, since a site's default execution space may be a GPU.
using HostSpace = Kokkos::DefaultHostExecutionSpace;
using HostRange = Kokkos::RangePolicy<HostSpace, Kokkos::IndexType<Index>, Kokkos::Schedule<Kokkos::Dynamic>>;

template <class Body>
void parallel_for(const char* label, Index count, const Body& body) {
  // No exception may leave a body, so a loop that can be interrupted runs in pieces.
  const Index length =
      is_interruptible() ? greater(count / 256, Index{4} * HostSpace().concurrency()) : count;
  for_each_piece({0, count}, length, [&](Range piece) {
    check_interrupt();
    Kokkos::parallel_for(label, HostRange(piece.first, piece.end), body);
    HostSpace().fence();
  });
}

}  // namespace strata
