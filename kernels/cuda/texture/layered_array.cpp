#include "kernels/cuda/texture/layered_array.hpp"

namespace strata::internal {

Index LayeredArray::image_bytes(const StackShape& stack, Texels texels) {
  return stack.width * stack.rows.size() * (texels == Texels::quarter_turns ? 8 : is_half(texels) ? 2 : 4);
}

/// Each batch costs a pass over the output, so larger batches are faster. A batch takes a sixteenth of the
/// stack or the memory of 32 square images, whichever is more, so it has more layers if the slab is thin. A
/// least size in bytes keeps the launches few for small images. A smaller stack never takes more memory than
/// a larger one.
Index LayeredArray::bytes_for(const StackShape& stack, Texels texels) {
  constexpr Index kSmallBatchBytes = 2 << 20;
  const Index image = image_bytes(stack, texels);
  StackShape square = stack;
  square.rows = {0, greater(stack.width, stack.rows.size())};
  const Index wanted =
      lesser(greater(stack.layers.size() / 16 * image, 32 * image_bytes(square, texels)), 256 * image);
  return lesser(greater(wanted, kSmallBatchBytes), lesser(stack.layers.size(), kMostLayers) * image);
}

LayeredArray::LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels)
    : LayeredArray(backend, stack, texels,
                   bytes_for(stack, texels) / greater<Index>(image_bytes(stack, texels), 1)) {}

LayeredArray::LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels, Index capacity)
    : backend_(backend),
      width_(stack.width),
      height_(stack.rows.size()),
      capacity_(capacity),
      bytes_(capacity_ * image_bytes(stack, texels)) {
  if (bytes_ == 0) return;
  const cudaChannelFormatDesc format =
      texels == Texels::quarter_turns
          ? cudaChannelFormatDesc{16, 16, 16, 16, cudaChannelFormatKindFloat}
          : cudaChannelFormatDesc{is_half(texels) ? 16 : 32, 0, 0, 0, cudaChannelFormatKindFloat};
  const cudaExtent extent{static_cast<std::size_t>(stack.width), static_cast<std::size_t>(stack.rows.size()),
                          static_cast<std::size_t>(capacity_)};
  check(cudaMalloc3DArray(array_.receiver(), &format, extent, cudaArrayLayered | cudaArraySurfaceLoadStore),
        "allocating a layered array");
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array_.get();
  check(cudaCreateSurfaceObject(surface_.receiver(), &resource), "creating a surface");
  cudaTextureDesc sampling{};
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeBorder;
  sampling.filterMode =
      texels == Texels::exact || texels == Texels::exact_halves ? cudaFilterModePoint : cudaFilterModeLinear;
  check(cudaCreateTextureObject(texture_.receiver(), &resource, &sampling, nullptr), "creating a texture");
  backend.account(bytes_);
}

void LayeredArray::write(Range layers, const float* images) {
  const auto width = static_cast<std::size_t>(width_);
  const auto height = static_cast<std::size_t>(height_);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {const_cast<float*>(images), width * sizeof(float), width, height};
  copy.dstArray = array_.get();
  copy.dstPos.z = layers.first;
  copy.extent = {width, height, static_cast<std::size_t>(layers.size())};
  copy.kind = cudaMemcpyDeviceToDevice;
  check(cudaMemcpy3DAsync(&copy, backend_.stream()), "filling a layered array");
}

}  // namespace strata::internal
