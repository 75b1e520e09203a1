// Provides the CPU back end's parallel loop over its cores, and the types and attributes with which its
// kernels use each core's vector instructions.
#pragma once

#include <Kokkos_Core.hpp>

#include "core/index.hpp"
#include "core/interrupt.hpp"
#include "core/threads.hpp"

// Compiles a function for three generations of x86 vector instructions. The loader picks the one for the
// processor. It does so before ThreadSanitizer has started, which would crash a program built with that.
// With AddressSanitizer, the three copies take minutes to compile.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define STRATA_VECTORISED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define STRATA_VECTORISED
#endif

namespace strata::internal {

/// A SIMD vector of eight floats, whose elements are called lanes. It is one register with AVX, and two with
/// SSE or NEON.
using Lanes = float __attribute__((vector_size(32), may_alias));
inline constexpr int kLanes = 8;
/// What the AVX code assumes. alignof(Lanes) is less, since the rest of the program is built without AVX.
inline constexpr std::size_t kLanesAlignment = sizeof(Lanes);

/// The number of adjacent elements that a vectorised loop takes at a time.
inline constexpr int kRunLength = 64;

/// The host's execution space is named explicitly, since the installed Kokkos may have a GPU as its default.
using HostSpace = Kokkos::DefaultHostExecutionSpace;
using HostRange = Kokkos::RangePolicy<HostSpace, Kokkos::IndexType<Index>, Kokkos::Schedule<Kokkos::Dynamic>>;

/// Debian's Kokkos has only the Serial space. The loops then take Strata's own threads.
#ifdef KOKKOS_ENABLE_SERIAL
inline constexpr bool kKokkosIsSerial = std::is_same_v<HostSpace, Kokkos::Serial>;
#else
inline constexpr bool kKokkosIsSerial = false;
#endif

inline int loop_threads() { return kKokkosIsSerial ? host_threads() : HostSpace().concurrency(); }

template <class Body>
void parallel_for(const char* label, Index count, const Body& body) {
  // No exception may leave a Kokkos loop body, so a loop that can be interrupted runs in several parts, with
  // a check before each.
  const Index length = is_interruptible() ? greater(count / 256, Index{16} * loop_threads()) : count;
  for_each_piece({0, count}, length, [&](Range piece) {
    check_interrupt();
    if constexpr (kKokkosIsSerial) {
      parallel_for_each(piece.size(), [&](Index index) { body(piece.first + index); });
    } else {
      Kokkos::parallel_for(label, HostRange(piece.first, piece.end), body);
      HostSpace().fence();
    }
  });
}

}  // namespace strata::internal
