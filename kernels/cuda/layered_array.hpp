// A layered CUDA array that holds some layers of an image stack at a time.
#pragma once

#include "kernels/common/image_stack.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata {

enum class Filtering {
  hardware,  ///< the texture units interpolate, with 8-bit weights
  software,  ///< they return single texels
};

class LayeredArray {
 public:
  static Index bytes_for(const CudaBackend& backend, const StackShape& stack);

  LayeredArray(CudaBackend& backend, const StackShape& stack, Filtering filtering);
  LayeredArray(const LayeredArray&) = delete;
  LayeredArray& operator=(const LayeredArray&) = delete;
  ~LayeredArray() { backend_.account(-bytes_for(backend_, stack_)); }

  const StackShape& stack() const { return stack_; }

  /// Zero outside the images.
  cudaTextureObject_t texture() const { return texture_.get(); }

  /// Fills the array from `data` a range of layers at a time, and calls `use(layers)` after each.
  template <class Use>
  void for_each_batch(const float* data, Use use) {
    for_each_piece(stack_.layers, capacity_, [&](Range layers) {
      fill({stack_, data}, layers);
      use(layers);
    });
  }

 private:
  void fill(const ImageStack& stack, Range layers);

  CudaBackend& backend_;
  StackShape stack_;
  Index capacity_;
  CudaHandle<cudaArray_t, cudaFreeArray> array_;
  CudaHandle<cudaSurfaceObject_t, cudaDestroySurfaceObject> surface_;
  CudaHandle<cudaTextureObject_t, cudaDestroyTextureObject> texture_;
};

}  // namespace strata
