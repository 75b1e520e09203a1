// The GPU back end.
#pragma once

#include "kernels/common/backend.hpp"
#include "kernels/cuda/handle.hpp"

namespace strata {

struct CudaDevices {
  int count = 0;
  std::string why_none;
};

CudaDevices find_cuda_devices();

/// Everything runs in order on one stream.
class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device);

  std::string description() const override;
  bool computes_on_host() const override { return false; }
  Index memory_available() const override;
  std::vector<ProjectorKind> projector_kinds() override;
  void* allocate(Index bytes, Memory memory) override;
  void release(void* pointer, Memory memory) noexcept override;
  void copy_bytes(void* to, const void* from, Index bytes) override;
  void synchronize() override;

  cudaStream_t stream() const { return stream_.get(); }
  const cudaDeviceProp& properties() const { return properties_; }

  /// The same for two ranks exactly when they share a GPU, whatever each is allowed to see.
  std::string device_identity() const;

 private:
  void launch(const Operation& operation, Extent extent, double* sums) override;

  int device_;
  cudaDeviceProp properties_{};
  CudaHandle<cudaStream_t, cudaStreamDestroy> stream_;
};

}  // namespace strata
