// Fills a layered array with a batch of images, and interpolates in it. With Texels::quarter_turns, a texel
// has four channels, one for each quarter turn about z (see geometry/quarter_turns.hpp). Otherwise it has
// one.
#pragma once

#include "kernels/cuda/support/ptx.cuh"
#include "kernels/cuda/support/staging.cuh"
#include "kernels/cuda/texture/texture_projector.hpp"

namespace strata::internal {

/// A texel's value for each quarter turn.
template <int Turns>
struct Channels {
  float turn[Turns];
};

struct Cell {
  int x;
  int y;

  /// This cell after a quarter turn about the centre of a square of `side` cells.
  __device__ Cell turned(int side) const { return {side - 1 - y, x}; }
};

/// The source of texels for back-projection. Layer n holds the views of set n, one in each channel.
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

/// The source of texels for forward projection. Channel t of layer n holds plane n of the volume turned back
/// by t quarter turns. Projecting that channel along a set's base view therefore gives the set's view t.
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

/// Fetches the four texels around (x, y), in the order (left, next row), (right, next row), (right, row) and
/// (left, row). CUDA C++ offers this gather only for arrays without layers.
__device__ inline float4 gather_layered(cudaTextureObject_t texture, int layer, float x, float y) {
  float4 taps;
  asm("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
      : "=f"(taps.x), "=f"(taps.y), "=f"(taps.z), "=f"(taps.w)
      : "l"(texture), "r"(layer), "f"(x), "f"(y));
  return taps;
}

/// One batch of a stack in a layered array, addressed by the whole problem's rows and layers.
template <Texels Kind>
struct TextureBatch {
  static constexpr int kTurns = kTurnsOf<Kind>;

  cudaTextureObject_t texture;
  StackShape stack;
  Range layers;
  const float* largest;

  /// The factor by which the texels were scaled.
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
      // Fetching at the corner where the four texels meet ensures that rounding cannot select other ones.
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

/// Fills `array` from `source` one batch of layers at a time, and calls `use(batch)` after each. Any part of
/// the array beyond the stack's images is filled with zeros.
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

/// The same for the views of a tile, with one layer for each set.
template <Texels Kind, class Use>
void for_each_batch_of_sets(const LayeredArray& array, const BackSets<kTurnsOf<Kind>>& sets,
                            const ImageStack& views, const float* largest, cudaStream_t stream, Use use) {
  StackShape layers = views;
  layers.layers.end = sets.members.size();
  for_each_batch<Kind>(array, layers, ViewTexels<kTurnsOf<Kind>>{views, sets.members.data()},
                       StagingTile(false), largest, stream, use);
}

}  // namespace strata::internal
