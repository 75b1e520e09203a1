#include "kernels/cuda/layered_array.hpp"
#include "kernels/cuda/staging.cuh"

namespace strata {
namespace {

constexpr int kRowsPerThread = 8;

Index image_bytes(const StackShape& stack) { return bytes_of<float>(stack.width * stack.rows.size()); }

/// A sixteenth of the stack bounds the memory. More layers repay each pass over the output, and fewer keep
/// what neighbouring blocks read in the L2 cache; small images go in few launches.
Index layers_per_batch(const CudaBackend& backend, const StackShape& stack) {
  constexpr Index kSmallBatchBytes = 2 << 20;
  const Index wanted =
      greater(clamped<Index>(stack.layers.size() / 16, 32, 128), kSmallBatchBytes / image_bytes(stack));
  return lesser(lesser(wanted, stack.layers.size()), Index{backend.properties().maxSurface2DLayered[2]});
}

__global__ __launch_bounds__(StagingTile::kThreads) void fill_layers(cudaSurfaceObject_t surface,
                                                                     ImageStack stack, Range layers) {
  const StagingTile tile(stack);
  if (tile.layer() >= layers.size() || tile.column() >= stack.width) return;
  const int first_row = blockIdx.z * kRowsPerThread;
  float values[kRowsPerThread];
  for (int i = 0; i < kRowsPerThread; ++i)
    values[i] = stack.at(layers.first + tile.layer(), stack.rows.first + first_row + i, tile.column());
  for (int i = 0; i < kRowsPerThread; ++i) {
    if (first_row + i < stack.rows.size())
      surf2DLayeredwrite(values[i], surface, tile.column() * sizeof(float), first_row + i, tile.layer());
  }
}

}  // namespace

Index LayeredArray::bytes_for(const CudaBackend& backend, const StackShape& stack) {
  return layers_per_batch(backend, stack) * image_bytes(stack);
}

LayeredArray::LayeredArray(CudaBackend& backend, const StackShape& stack, Filtering filtering)
    : backend_(backend), stack_(stack), capacity_(layers_per_batch(backend, stack)) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  check(cudaMalloc3DArray(array_.receiver(), &format,
                          make_cudaExtent(stack.width, stack.rows.size(), capacity_),
                          cudaArrayLayered | cudaArraySurfaceLoadStore),
        "allocating a layered array");
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array_.get();
  check(cudaCreateSurfaceObject(surface_.receiver(), &resource), "creating a surface");
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeBorder;
  sampling.filterMode = filtering == Filtering::hardware ? cudaFilterModeLinear : cudaFilterModePoint;
  check(cudaCreateTextureObject(texture_.receiver(), &resource, &sampling, nullptr), "creating a texture");
  backend.account(bytes_for(backend, stack));
}

void LayeredArray::fill(const ImageStack& stack, Range layers) {
  const dim3 grid =
      StagingTile(stack).grid(layers.size(), stack.width, divide_up(stack.rows.size(), kRowsPerThread));
  fill_layers<<<grid, StagingTile::kThreads, 0, backend_.stream()>>>(surface_.get(), stack, layers);
  check_launch("filling a layered array");
}

}  // namespace strata
