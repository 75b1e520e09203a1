// What a plan may count on, for each rank.
#pragma once

#include "core/index.hpp"

namespace strata {

/// In bytes a second. Links carry that much each way at once.
struct Bandwidths {
  double memory;
  double within_node;
  double between_nodes;
  double host;  ///< to and from arrays that stream
  double scratch;
};

inline constexpr Bandwidths kGpuBandwidths{2.5e12, 300e9, 25e9, 40e9, 1.5e9};
inline constexpr Bandwidths kCpuBandwidths{10e9, 3e9, 3e9, 8e9, 1.5e9};

struct Machine {
  Index memory = 0;       ///< compute memory, for arrays
  Index host_memory = 0;  ///< for arrays that stream
  Index ranks_per_node = 1;
  Bandwidths bandwidths{};
};

}  // namespace strata
