// Provides the steps of the Fourier projector on a GPU (cuda-fourier). A batch has 4 to 32 pairs of slices.
#pragma once

#include "kernels/common/fourier/fourier_kernels.hpp"
#include "kernels/cuda/cuda_backend.hpp"

namespace strata::internal {

class CudaFourier final : public FourierKernels {
 public:
  static constexpr int kLeastPairs = 4;
  static constexpr int kMostPairs = 32;

  /// A batch costs the same however few of its pairs are filled. So a large one that would be a quarter empty
  /// gives way to two of a half and a quarter of its size.
  static int pairs_for(Index slices) {
    int pairs = slices > Index{2} * kLeastPairs ? 2 * kLeastPairs : kLeastPairs;
    while (pairs < kMostPairs && Index{3} * pairs < slices) pairs *= 2;
    return pairs;
  }

  /// A line must fit in the shared memory of one thread block.
  static Index longest_transform(Index shared_bytes);

  explicit CudaFourier(CudaBackend& backend) : backend_(backend) {}

  void transform_rows(const LineTransform& lines, const BatchInput& from) override;
  void restore_rows(const LineTransform& lines, const BatchOutput& to) override;
  void transform_columns(const LineTransform& lines) override;
  void restore_columns(const LineTransform& lines) override;
  void gather(const Gridding& gridding) override;
  void spread(const Gridding& gridding) override;

 private:
  CudaBackend& backend_;
};

}  // namespace strata::internal
