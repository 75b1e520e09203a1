// Filling a layered array with a batch of images, and sampling it.
#pragma once

#include "kernels/cuda/ptx.cuh"
#include "kernels/cuda/staging.cuh"
#include "kernels/cuda/texture_projector.hpp"

namespace strata {

/// One value for each turn.
template <int Turns>
struct Channels {
  float turn[Turns];
};

struct Cell {
  int x;
  int y;

  /// A quarter turn in a square of this side.
  __device__ Cell turned(int side) const { return {side - 1 - y, x}; }
};

/// Layer n is the set of views n.
template <int Turns>
struct ViewTexels {
  ImageStack views;
  const ViewSet<Turns>* sets;

  __device__ Channels<Turns> at(int layer, int row, int column) const {
    Channels<Turns> texel;
    for (int turn = 0; turn < Turns; ++turn) {
      const int view = sets[layer].views[turn];
      texel.turn[turn] = view < 0 ? 0 : views.at(view, row, column);
    }
    return texel;
  }
};

/// Layer n is the plane n, as the base of a set meets it when each of its turns is turned back onto it.
template <int Turns>
struct PlaneTexels {
  ImageStack planes;

  __device__ Channels<Turns> at(int layer, int row, int column) const {
    Channels<Turns> texel;
    Cell cell{column, layer};
    for (int turn = 0; turn < Turns; ++turn, cell = cell.turned(planes.width))
      texel.turn[turn] = planes.at(cell.y, row, cell.x);
    return texel;
  }
};

/// The texels around a place, as (left, next row), (right, next row), (right, row) and (left, row). CUDA C++
/// has this for plain arrays only.
__device__ inline float4 gather_layered(cudaTextureObject_t texture, int layer, float x, float y) {
  float4 taps;
  asm("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
      : "=f"(taps.x), "=f"(taps.y), "=f"(taps.z), "=f"(taps.w)
      : "l"(texture), "r"(layer), "f"(x), "f"(y));
  return taps;
}

/// One batch of a stack, addressed by the whole problem's rows and layers.
template <Texels Kind>
struct TextureBatch {
  static constexpr int kTurns = kTurnsOf<Kind>;

  cudaTextureObject_t texture;
  StackShape stack;
  Range layers;
  const float* largest;

  /// What the texels were multiplied by.
  __device__ float scale() const { return is_half(Kind) ? half_scale(*largest) : 1; }

  __device__ Channels<kTurns> interpolate(int layer, float row, float column) const {
    const int slot = layer - static_cast<int>(layers.first);
    const float to_texel_row = 0.5F - static_cast<float>(stack.rows.first);
    if constexpr (Kind == Texels::quarter_turns) {
      const float4 texel = tex2DLayered<float4>(texture, column + 0.5F, row + to_texel_row, slot);
      return {{texel.x, texel.y, texel.z, texel.w}};
    } else if constexpr (Kind == Texels::filtered) {
      return {{tex2DLayered<float>(texture, column + 0.5F, row + to_texel_row, slot)}};
    } else {
      const float above = floorf(row);
      const float left = floorf(column);
      // Asking at the corner where the four texels meet leaves no doubt which they are.
      const float4 taps = gather_layered(texture, slot, left + 1, above + (to_texel_row + 0.5F));
      return {{mix(mix(taps.w, taps.z, column - left), mix(taps.x, taps.y, column - left), row - above)}};
    }
  }
};

inline constexpr int kFilledRowsPerThread = 8;

template <Texels Kind, class Source>
__global__ __launch_bounds__(StagingTile::kThreads) void fill_layers(cudaSurfaceObject_t surface,
                                                                     TextureBatch<Kind> batch,
                                                                     StagingTile tile, Source source,
                                                                     int width, int height) {
  if (tile.layer() >= batch.layers.size() || tile.column() >= width) return;
  const int first_row = blockIdx.z * kFilledRowsPerThread;
  const float scale = batch.scale();
  Channels<kTurnsOf<Kind>> texels[kFilledRowsPerThread];
#pragma unroll
  for (int i = 0; i < kFilledRowsPerThread; ++i)
    texels[i] =
        source.at(batch.layers.first + tile.layer(), batch.stack.rows.first + first_row + i, tile.column());
#pragma unroll
  for (int i = 0; i < kFilledRowsPerThread; ++i) {
    if (first_row + i >= height) continue;
    const auto store = [&](auto texel) {
      surf2DLayeredwrite(texel, surface, tile.column() * sizeof texel, first_row + i, tile.layer());
    };
    if constexpr (Kind == Texels::quarter_turns) {
      const auto pair = [&](int turn) {
        return bits_of(__floats2half2_rn(scale * texels[i].turn[turn], scale * texels[i].turn[turn + 1]));
      };
      store(uint2{pair(0), pair(2)});
    } else if constexpr (Kind == Texels::exact_halves) {
      store(__half_as_ushort(__float2half_rn(scale * texels[i].turn[0])));
    } else {
      store(texels[i].turn[0]);
    }
  }
}

/// Fills `array` from `source` a range of layers at a time, and calls `use(batch)` after each.
/// Where the array is larger than the stack's images, it gets zeros.
template <Texels Kind, class Source, class Use>
void for_each_batch(const LayeredArray& array, const StackShape& stack, const Source& source,
                    StagingTile tile, const float* largest, cudaStream_t stream, Use use) {
  for_each_piece(stack.layers, array.capacity(), [&](Range layers) {
    const TextureBatch<Kind> batch{array.texture(), stack, layers, largest};
    fill_layers<<<tile.grid(layers.size(), array.width(), divide_up(array.height(), kFilledRowsPerThread)),
                  StagingTile::kThreads, 0, stream>>>(array.surface(), batch, tile, source, array.width(),
                                                      array.height());
    check_launch("filling a layered array");
    use(batch);
  });
}

}  // namespace strata
