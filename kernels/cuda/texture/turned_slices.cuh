// Turns slices by a small angle, on the way from the volume to the four copies of cuda-turned and back.
#pragma once

#include "geometry/orbit_runs.hpp"
#include "kernels/common/projectors/interpolation.hpp"
#include "kernels/cuda/support/add_column.cuh"
#include "kernels/cuda/support/warp.cuh"
#include "kernels/cuda/texture/texture_batch.cuh"

namespace strata::internal {

/// Takes a cell of one grid to a position in the slices of another, by a turn about their common centre.
struct SliceTurn {
  float cosine;
  float sine;
  float from_x;  ///< the first grid's centre
  float from_y;
  int width;  ///< of the other grid
  int height;
  bool is_copy;  ///< whether every position is a cell's centre
};

struct RunTurns {
  SliceTurn of_run[4];
};

/// The 4 x 4 cells that one position reads, in any slice. Those outside the slice have the weight 0.
class CubicTaps {
 public:
  __device__ CubicTaps(const SliceTurn& turn, Cell cell, float slope) : is_copy_(turn.is_copy) {
    const float x = static_cast<float>(cell.x) - turn.from_x;
    const float y = static_cast<float>(cell.y) - turn.from_y;
    place(turn.cosine * x - turn.sine * y, slope, turn.width, 1, columns_, across_);
    place(turn.sine * x + turn.cosine * y, slope, turn.height, turn.width, rows_, down_);
  }

  __device__ float operator()(const float* __restrict__ slice) const {
    if (is_copy_) return across_[1] * down_[1] * __ldg(slice + (rows_[1] + columns_[1]));
    float sum = 0;
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      float along = 0;
#pragma unroll
      for (int i = 0; i < 4; ++i) along += across_[i] * __ldg(slice + (rows_[j] + columns_[i]));
      sum += down_[j] * along;
    }
    return sum;
  }

 private:
  __device__ static void place(float from_centre, float slope, int size, int stride, int (&offsets)[4],
                               float (&weights)[4]) {
    const Interpolation<4> taps(from_centre + static_cast<float>(size - 1) / 2, slope);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int index = clamped(taps.first + i, 0, size - 1);
      offsets[i] = index * stride;
      weights[i] = index == taps.first + i ? taps.weights[i] : 0;
    }
  }

  bool is_copy_;
  int columns_[4];
  int rows_[4];
  float across_[4];
  float down_[4];
};

inline constexpr int kTurningWarps = 8;
inline constexpr int kTurnedRows = 4;
/// The cubic can overshoot, so the copies are divided by this to stay within the range of half precision.
inline constexpr float kOvershootRoom = 2;

/// Fills a batch of the canvas's planes that are normal to `axis`. Channel t gets the copy of run t. A block
/// takes 32 layers by 32 columns, and passes them through shared memory, so that its lanes can run along the
/// volume's x whichever way a copy is turned.
static __global__ __launch_bounds__(kTurningWarps* kWarpSize, 3) void fill_turned_planes(
    cudaSurfaceObject_t surface, TextureBatch<Texels::quarter_turns> batch, int axis,
    const __grid_constant__ RunTurns turns, const float* volume, int height) {
  __shared__ uint2 texels[kTurnedRows][kWarpSize][kWarpSize + 1];
  const int side = static_cast<int>(batch.stack.width);
  const int slices = static_cast<int>(batch.stack.rows.size());
  const Index slice_size = Index{turns.of_run[0].width} * turns.of_run[0].height;
  const int first_row = blockIdx.z * kTurnedRows;
  const float scale = batch.scale() / kOvershootRoom;
#pragma unroll 1
  for (int run = 0; run < 4; ++run) {
    const bool lanes_are_columns = (axis == 1) == (run % 2 == 0);
#pragma unroll 1
    for (int other = threadIdx.y; other < kWarpSize; other += kTurningWarps) {
      const int layer = lanes_are_columns ? other : threadIdx.x;
      const int column = lanes_are_columns ? threadIdx.x : other;
      const int along_axis = static_cast<int>(batch.layers.first) + blockIdx.x * kWarpSize + layer;
      const int across = blockIdx.y * kWarpSize + column;
      if (along_axis >= batch.layers.end || across >= side) continue;
      Cell cell = axis == 1 ? Cell{across, along_axis} : Cell{along_axis, across};
      for (int turn = 0; turn < run; ++turn) cell = cell.turned(side);
      const CubicTaps taps(turns.of_run[run], cell, OrbitRuns::kForwardSlope);
#pragma unroll
      for (int i = 0; i < kTurnedRows; ++i) {
        const float value = taps(volume + min(first_row + i, slices - 1) * slice_size);
        reinterpret_cast<__half*>(&texels[i][layer][column])[run] =
            __float2half_rn(first_row + i < slices ? scale * value : 0);
      }
    }
  }
  __syncthreads();
  const int column = blockIdx.y * kWarpSize + threadIdx.x;
  for (int layer = threadIdx.y; layer < kWarpSize; layer += kTurningWarps) {
    const int slot = blockIdx.x * kWarpSize + layer;
    if (slot >= batch.layers.size() || column >= side) return;
    for (int i = 0; i < min(kTurnedRows, height - first_row); ++i)
      surf2DLayeredwrite(texels[i][layer][threadIdx.x], surface, column * sizeof(uint2), first_row + i, slot);
  }
}

inline constexpr int kAddedSlices = 8;

/// Turns back the four runs' back-projections, which are stored as [run][z][y][x] and lack only their excess
/// turn, and adds them to the slices of `output` from `first_slice` on.
static __global__ __launch_bounds__(kTurningWarps* kWarpSize,
                                    3) void add_turned_slices(const float* copies,
                                                              const __grid_constant__ RunTurns turns,
                                                              OutputView output, Extent extent,
                                                              int first_slice) {
  const Cell cell{static_cast<int>(blockIdx.x * kWarpSize + threadIdx.x),
                  static_cast<int>(blockIdx.y * kTurningWarps + threadIdx.y)};
  if (cell.x >= extent.columns || cell.y >= extent.rows) return;
  const int slices = static_cast<int>(extent.planes);
  const int first = blockIdx.z * kAddedSlices;
  const Index canvas_size = Index{turns.of_run[0].width} * turns.of_run[0].height;
  float sums[kAddedSlices] = {};
#pragma unroll 1
  for (int run = 0; run < 4; ++run) {
    const CubicTaps taps(turns.of_run[run], cell, OrbitRuns::kBackSlope);
#pragma unroll
    for (int i = 0; i < kAddedSlices; ++i)
      sums[i] += taps(copies + (run * slices + min(first + i, slices - 1)) * canvas_size);
  }
  add_column<kAddedSlices>(
      output, output.offset_of(cell.y, cell.x), first_slice + slices,
      [&](int i) { return first_slice + first + i; }, [&](int i) { return sums[i]; });
}

}  // namespace strata::internal
