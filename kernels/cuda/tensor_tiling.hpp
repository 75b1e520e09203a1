// How the tensor-core kernel groups points into warps and blocks. It is right for any grouping whose window
// of samples fits in a pipeline stage; the choice made here only sets its speed.
#pragma once

#include "kernels/common/slicewise.hpp"
#include "kernels/cuda/tile_shape.hpp"

namespace strata {

inline constexpr int kTensorWarps = 15;  ///< that multiply; with the one that copies, each has 128 registers
inline constexpr int kTensorMaxRows = 20;  ///< of points, in a block
inline constexpr int kTensorDepth = 16;    ///< samples in one matrix product
inline constexpr int kTensorLevels = 64;   ///< in one launch
inline constexpr int kOctet = 8;           ///< levels in 16 bytes

/// The shared-memory pipeline: `Count` stages, each holding `Samples` samples of all levels.
template <int Count, int Samples>
struct TensorStages {
  static constexpr int kCount = Count;
  static constexpr int kSamples = Samples;
};

using LargeTensorStages = TensorStages<4, 376>;  // sm_90's 227 KiB
using SmallTensorStages = TensorStages<3, 208>;  // the 99 KiB that every card from sm_80 on has

struct TensorTiling {
  TileShape shape;
  /// In groups of block_rows. A short group is filled up with copies that have a negative offset.
  std::vector<PointRow> point_rows;
};

/// The cheapest tiling, or nothing if even one warp's window overflows a stage.
std::optional<TensorTiling> tile_points(const SlicewisePass& pass, int stage_samples);

/// Whether the narrowest block fits. If so, tile_points succeeds, for any subset of the lines or rows too.
bool can_tile(const SlicewisePass& pass, int stage_samples);

}  // namespace strata
