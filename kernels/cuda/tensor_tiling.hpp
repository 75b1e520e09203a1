// How the tensor-core kernel groups points into warps and blocks. It is right for any grouping whose window
// of samples fits in a pipeline stage; the choice made here only sets its speed.
#pragma once

#include "kernels/common/slicewise.hpp"

namespace strata {

inline constexpr int kTensorWarps = 16;  ///< that multiply, in a block
inline constexpr int kTensorWarpPoints = 32;
inline constexpr int kTensorMaxRows = 16;  ///< of points, in a block
inline constexpr int kTensorDepth = 16;    ///< samples in one matrix product
inline constexpr int kTensorLevels = 64;   ///< in one launch
inline constexpr int kOctet = 8;           ///< levels in 16 bytes

/// The shared-memory pipeline: `Count` stages, each holding `Samples` samples of all levels.
template <int Count, int Samples>
struct TensorStages {
  static constexpr int kCount = Count;
  static constexpr int kSamples = Samples;
};

using LargeTensorStages = TensorStages<4, 432>;  // sm_90's 227 KiB
using SmallTensorStages = TensorStages<3, 240>;  // the 99 KiB that every card from sm_80 on has

struct TileShape {
  int warp_rows;
  int block_rows;
  int block_width;

  STRATA_PORTABLE int warp_width() const { return kTensorWarpPoints / warp_rows; }
};

struct TensorTiling {
  TileShape shape;
  /// In groups of block_rows. A short group is filled up with copies that have a negative offset.
  std::vector<PointRow> point_rows;
};

/// The cheapest tiling, or nothing if even one warp's window overflows a stage.
std::optional<TensorTiling> tile_points(const SlicewisePass& pass, int stage_samples);

}  // namespace strata
