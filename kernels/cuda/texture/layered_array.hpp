// Owns a layered CUDA array, which holds a batch of an image stack's layers for the texture units to read.
#pragma once

#include "kernels/common/projectors/image_stack.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata::internal {

/// The format of the array's elements (texels), and how they are interpolated.
enum class Texels {
  filtered,       ///< floats, which the texture units interpolate with 8-bit weights
  exact,          ///< floats, fetched in fours and interpolated in software
  exact_halves,   ///< like `exact` but in half precision, for which a fetch takes half the time
  quarter_turns,  ///< four halves for four quarter turns, which the texture units interpolate
};

STRATA_PORTABLE constexpr bool is_half(Texels texels) {
  return texels == Texels::exact_halves || texels == Texels::quarter_turns;
}

class LayeredArray {
 public:
  static constexpr Index kMostLayers = 2048;  // the limit on every GPU that CUDA supports

  static Index image_bytes(const StackShape& stack, Texels texels);
  /// An upper bound on the memory of an array for `stack`.
  static Index bytes_for(const StackShape& stack, Texels texels);

  /// The array can serve any stack whose images are no larger than those of `stack`, which may be empty.
  LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels);
  LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels, Index capacity);
  LayeredArray(const LayeredArray&) = delete;
  LayeredArray& operator=(const LayeredArray&) = delete;
  ~LayeredArray() { backend_.account(-bytes_); }

  Index width() const { return width_; }
  Index height() const { return height_; }

  /// The number of layers that the array holds at a time.
  Index capacity() const { return capacity_; }

  /// Copies dense images of floats from device memory into `layers`, in the back end's main queue.
  void write(Range layers, const float* images);
  cudaSurfaceObject_t surface() const { return surface_.get(); }

  /// The texture reads as zero outside the images.
  cudaTextureObject_t texture() const { return texture_.get(); }

 private:
  CudaBackend& backend_;
  Index width_;
  Index height_;
  Index capacity_;
  Index bytes_;
  CudaHandle<cudaArray_t, cudaFreeArray> array_;
  CudaHandle<cudaSurfaceObject_t, cudaDestroySurfaceObject> surface_;
  CudaHandle<cudaTextureObject_t, cudaDestroyTextureObject> texture_;
};

}  // namespace strata::internal
