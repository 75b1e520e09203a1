#pragma once

#include "kernels/common/sink.hpp"

namespace strata {

/// Adds value(i) to the sink at level(i) and `offset`, for each i below Count whose level is below
/// `end_level`. Nothing waits: the weights are all asked for first, and an atomic add does not read back.
/// Each element has one writer in a launch, so the result is repeatable.
template <int Count, class LevelOf, class ValueOf>
__device__ void add_column(const Sink& sink, Index offset, int end_level, LevelOf level, ValueOf value) {
  float weights[Count];
#pragma unroll
  for (float& weight : weights) weight = 1;
  if (sink.weights.data != nullptr) {
#pragma unroll
    for (int i = 0; i < Count; ++i)
      weights[i] = __ldg(sink.weights.of_slice(min(level(i), end_level - 1)) + offset);
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (level(i) < end_level) atomicAdd(&sink.at(level(i), offset), weights[i] * value(i));
  }
}

}  // namespace strata
