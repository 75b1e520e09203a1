// A layered CUDA array that holds some layers of an image stack at a time.
#pragma once

#include "kernels/common/image_stack.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata {

enum class Texels {
  filtered,       ///< floats, which the texture units interpolate with 8-bit weights
  exact,          ///< floats, fetched in fours and interpolated in software
  exact_halves,   ///< the same with halves, of which a fetch takes half the time
  quarter_turns,  ///< four halves, one for each of four quarter turns, interpolated by the texture units
};

STRATA_PORTABLE constexpr bool is_half(Texels texels) {
  return texels == Texels::exact_halves || texels == Texels::quarter_turns;
}

class LayeredArray {
 public:
  static constexpr Index kMostLayers = 2048;  // on every GPU that CUDA supports

  /// At most.
  static Index bytes_for(const StackShape& stack, Texels texels);

  /// It serves any stack whose images are no larger than those of `stack`, which may be empty.
  LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels);
  LayeredArray(CudaBackend& backend, const StackShape& stack, Texels texels, Index capacity);
  LayeredArray(const LayeredArray&) = delete;
  LayeredArray& operator=(const LayeredArray&) = delete;
  ~LayeredArray() { backend_.account(-bytes_); }

  Index width() const { return width_; }
  Index height() const { return height_; }

  /// The layers that it holds at a time.
  Index capacity() const { return capacity_; }

  /// Copies dense images of floats from the device, in the back end's queue.
  void write(Range layers, const float* images);
  cudaSurfaceObject_t surface() const { return surface_.get(); }

  /// Zero outside the images.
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

}  // namespace strata
