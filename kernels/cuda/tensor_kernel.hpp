// One launch of the tensor-core projector: up to 64 levels of one slicewise pass.
#pragma once

#include "kernels/common/sink.hpp"
#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/cuda/tensor_tiling.hpp"

namespace strata {

/// Eight levels of one sample, in half precision.
struct alignas(16) Octet {
  std::array<std::uint16_t, kOctet> halves;
};

struct TensorLaunch {
  ImageStack input;
  const float* largest_input;
  LevelMap level_map;
  Range levels;
  const SliceLine* lines;
  const PointRow* point_rows;
  int groups;  ///< of shape.block_rows point rows
  int points_per_row;
  TileShape shape;
  Octet* staged;  ///< [line][sample][octet]
  Sink sink;
  bool accumulates;
  bool sharpened;

  /// Zeros follow each line, since a product that starts on its last sample reads on.
  STRATA_PORTABLE static Index staged_pitch(Index width) { return width + kTensorDepth; }

  /// An odd number, so that any eight consecutive samples lie in different banks.
  STRATA_PORTABLE static int octets_per_sample(Index level_count) {
    return static_cast<int>(divide_up(lesser<Index>(level_count, kTensorLevels), kOctet)) | 1;
  }
};

/// Whether this GPU, and the code compiled for it, can run the kernel with these stages.
template <class Stages>
bool can_run_tensor_kernel(const CudaBackend& backend);

template <class Stages>
void launch_tensor_kernel(const CudaBackend& backend, const TensorLaunch& launch);

}  // namespace strata
