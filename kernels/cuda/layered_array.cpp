#include "kernels/cuda/layered_array.hpp"

namespace strata {
namespace {

Index image_bytes(const StackShape& stack, Texels texels) {
  return stack.width * stack.rows.size() * (texels == Texels::quarter_turns ? 8 : 4);
}

/// More layers repay each pass over the output. A batch takes a sixteenth of the stack, or about as much
/// memory as 32 square images, so it has more of a thin slab's; small images go in few launches.
Index layers_per_batch(const StackShape& stack, Texels texels) {
  constexpr Index kSmallBatchBytes = 2 << 20;
  constexpr Index kMostLayers = 2048;  // on every GPU that CUDA supports
  const Index like_squares = 32 * greater<Index>(stack.width / greater<Index>(stack.rows.size(), 1), 1);
  const Index wanted = greater(lesser<Index>(greater(stack.layers.size() / 16, like_squares), 256),
                               kSmallBatchBytes / greater<Index>(image_bytes(stack, texels), 1));
  return lesser(lesser(wanted, stack.layers.size()), kMostLayers);
}

}  // namespace

Index LayeredArray::bytes_for(const StackShape& stack, Texels texels) {
  return layers_per_batch(stack, texels) * image_bytes(stack, texels);
}

LayeredArray::LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels)
    : backend_(backend),
      width_(stack.width),
      height_(stack.rows.size()),
      capacity_(layers_per_batch(stack, texels)),
      bytes_(bytes_for(stack, texels)) {
  const cudaChannelFormatDesc format = texels == Texels::quarter_turns
                                           ? cudaChannelFormatDesc{16, 16, 16, 16, cudaChannelFormatKindFloat}
                                           : cudaChannelFormatDesc{32, 0, 0, 0, cudaChannelFormatKindFloat};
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
  sampling.filterMode = texels == Texels::exact ? cudaFilterModePoint : cudaFilterModeLinear;
  check(cudaCreateTextureObject(texture_.receiver(), &resource, &sampling, nullptr), "creating a texture");
  backend.account(bytes_);
}

}  // namespace strata
