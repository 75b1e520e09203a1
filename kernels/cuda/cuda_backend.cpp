#include "kernels/cuda/cuda_backend.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "kernels/cuda/tensor_projector.hpp"
#include "kernels/cuda/texture_projector.hpp"
#include "kernels/cuda/window_projector.hpp"

namespace strata {

CudaDevices find_cuda_devices() {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "looking for a driver");
  if (driver_version == 0) return {0, "no NVIDIA driver is installed"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) return {0, cudaGetErrorString(status)};
  return {count, ""};
}

CudaBackend::CudaBackend(int device) : device_(device) {
  check(cudaSetDevice(device), "selecting a GPU");
  check(cudaGetDeviceProperties(&properties_, device), "reading the GPU's properties");
  check(cudaStreamCreateWithFlags(stream_.receiver(), cudaStreamNonBlocking), "creating a stream");
}

std::string CudaBackend::description() const {
  return fmt::format("{}, sm_{}{}, {}", static_cast<const char*>(properties_.name), properties_.major,
                     properties_.minor, format_bytes(static_cast<Index>(properties_.totalGlobalMem)));
}

std::string CudaBackend::device_identity() const {
  return {std::begin(properties_.uuid.bytes), std::end(properties_.uuid.bytes)};
}

Index CudaBackend::memory_available() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return static_cast<Index>(free);
}

std::vector<ProjectorKind> CudaBackend::projector_kinds() {
  int kilohertz = 0;
  check(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, device_), "reading the GPU's clock");
  // Peaks are in updates a clock and multiprocessor. Shared memory delivers 128 bytes, of which an update
  // takes 1 on the tensor cores and 8 from a window; the texture units deliver 4 samples, each of up to four
  // turns.
  const double clocks = 1e3 * kilohertz * properties_.multiProcessorCount;
  return {
      projector_kind<TensorProjector<LargeTensorStages>>(*this, "cuda-tensor", false, 128 * clocks),
      projector_kind<TensorProjector<SmallTensorStages>>(*this, "cuda-tensor-99k", false, 128 * clocks),
      projector_kind<TextureProjector<Texels::quarter_turns>>(*this, "cuda-symmetric", false, 16 * clocks),
      projector_kind<WindowProjector<Stance::upright>>(*this, "cuda-upright", false, 16 * clocks),
      projector_kind<WindowProjector<Stance::tilted>>(*this, "cuda-tilted", false, 16 * clocks),
      projector_kind<TextureProjector<Texels::filtered>>(*this, "cuda-texture", false, 4 * clocks),
      projector_kind<TextureProjector<Texels::exact>>(*this, "cuda-full", true, clocks)};
}

void* CudaBackend::allocate(Index bytes, Memory memory) {
  void* pointer = nullptr;
  if (memory == Memory::compute) {
    check(cudaMalloc(&pointer, bytes), "allocating an array");
  } else {
    check(cudaMallocHost(&pointer, bytes), "pinning host memory");
  }
  return pointer;
}

void CudaBackend::release(void* pointer, Memory memory) noexcept {
  warn_unless_ok(memory == Memory::compute ? cudaFree(pointer) : cudaFreeHost(pointer), "freeing memory");
}

void CudaBackend::copy_bytes(void* to, const void* from, Index bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
}

void CudaBackend::synchronize() { check(cudaStreamSynchronize(stream()), "running kernels"); }

}  // namespace strata
