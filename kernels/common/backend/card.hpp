// Describes how fast a GPU is. The kernels' speeds were measured on an H100, and are scaled from it.
#pragma once

namespace strata::internal {

struct Card {
  double cycles;            ///< the clock rate in Hz times the number of multiprocessors
  double memory_bandwidth;  ///< the peak, in bytes per second
};

inline constexpr Card kH100{132 * 1.98e9, 3.35e12};

/// That of the current GPU. Only a build with CUDA has this function.
Card current_card();

}  // namespace strata::internal
