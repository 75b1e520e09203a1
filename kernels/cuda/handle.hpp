#pragma once

#include "kernels/cuda/check.hpp"

namespace strata {

/// The one owner of a CUDA runtime handle.
template <class Raw, cudaError_t (*Destroy)(Raw)>
class CudaHandle {
 public:
  CudaHandle() = default;
  CudaHandle(const CudaHandle&) = delete;
  CudaHandle& operator=(const CudaHandle&) = delete;
  ~CudaHandle() {
    if (raw_ != Raw{}) warn_unless_ok(Destroy(raw_), "releasing a handle");
  }

  Raw get() const { return raw_; }

  /// For the call that creates it.
  Raw* receiver() { return &raw_; }

 private:
  Raw raw_{};
};

}  // namespace strata
