#include "kernels/cuda/check.hpp"

#include <iostream>

#include "core/error.hpp"

namespace strata {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // clears it, or the next launch would report it again
  if (status == cudaErrorMemoryAllocation) {
    throw InputError(
        "the GPU ran out of memory while {}. Use more GPUs or a smaller grid, or stop other programs on it",
        doing);
  }
  throw RunError("CUDA failed while {}: {}", doing, cudaGetErrorString(status));
}

void warn_unless_ok(cudaError_t status, const char* doing) noexcept {
  // While an error is on its way to the user, clean-up fails for the same reason.
  if (status == cudaSuccess || std::uncaught_exceptions() > 0) return;
  std::cerr << "strata: warning: CUDA failed while " << doing << ": " << cudaGetErrorString(status) << '\n';
}

}  // namespace strata
