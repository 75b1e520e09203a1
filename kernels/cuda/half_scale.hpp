// Half precision has little range, so operands are scaled by a power of two taken from the data's largest
// magnitude. That changes no mantissa: results depend neither on units nor on how the data is split.
#pragma once

#include "kernels/common/buffer.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata {

class HalfScale {
 public:
  explicit HalfScale(CudaBackend& backend) : backend_(backend), largest_(backend, 1) {}

  /// The result stays on the GPU, for kernels later in the stream.
  const float* find_largest(const float* data, Index count);

 private:
  CudaBackend& backend_;
  Buffer<float> largest_;
};

/// The power of two that brings `largest` to between 2^14 and 2^15, just within half's range.
STRATA_PORTABLE float half_scale(float largest) {
  int exponent = 0;
  frexpf(largest, &exponent);
  return ldexpf(1.0F, clamped(15 - exponent, -100, 100));
}

}  // namespace strata
