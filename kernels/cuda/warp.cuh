#pragma once

namespace strata {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

/// Every lane gets `combine` applied over all lanes' values.
template <class T, class Combine>
__device__ T across_warp(T value, Combine combine) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
}

}  // namespace strata
