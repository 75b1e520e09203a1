#include "kernels/cuda/texture_projector.hpp"

namespace strata {
namespace {

/// One batch of a stack, addressed by the whole problem's rows.
template <Filtering Mode>
struct TextureBatch {
  cudaTextureObject_t texture;
  StackShape stack;
  Range layers;

  __device__ float interpolate(int layer, float row, float column) const {
    const int slot = layer - static_cast<int>(layers.first);
    const float to_texel_row = 0.5F - static_cast<float>(stack.rows.first);
    const auto fetch = [&](float down, float across) {
      return tex2DLayered<float>(texture, across + 0.5F, down + to_texel_row, slot);
    };
    if constexpr (Mode == Filtering::hardware) {
      return fetch(row, column);
    } else {
      const float above = floorf(row);
      const float left = floorf(column);
      return mix(mix(fetch(above, left), fetch(above, left + 1), column - left),
                 mix(fetch(above + 1, left), fetch(above + 1, left + 1), column - left), row - above);
    }
  }
};

// Neighbouring views share a block, since they read nearly the same texels.
constexpr int kColumnsPerBlock = 32;
constexpr int kViewsPerBlock = 8;
constexpr int kRowsPerThread = 8;

template <Filtering Mode>
__global__ __launch_bounds__(kColumnsPerBlock* kViewsPerBlock) void project_forward(
    TextureBatch<Mode> planes, const RayMap<float>* maps, const int* views, int view_count, Range rows,
    float voxel, float* scan, Extent extent) {
  const int slot = blockIdx.x * kViewsPerBlock + threadIdx.y;
  const int column = blockIdx.y * kColumnsPerBlock + threadIdx.x;
  const int first_row = blockIdx.z * kRowsPerThread;
  if (slot >= view_count || column >= extent.columns) return;
  const RayMap<float> map = maps[views[slot]];
  Track<float> tracks[kRowsPerThread];
  int first = INT_MAX;
  int end = 0;
#pragma unroll
  for (int i = 0; i < kRowsPerThread; ++i) {
    tracks[i] =
        map(static_cast<float>(lesser(rows.first + first_row + i, rows.end - 1)), static_cast<float>(column));
    if (const Range met = layers_met(tracks[i], planes.stack, planes.layers); !met.empty()) {
      first = min(first, static_cast<int>(met.first));
      end = max(end, static_cast<int>(met.end));
    }
  }
  if (first >= end) return;
  float sums[kRowsPerThread] = {};
#pragma unroll 2
  for (int plane = first; plane < end; ++plane) {
    const auto k = static_cast<float>(plane);
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i)
      sums[i] +=
          planes.interpolate(plane, tracks[i].b + k * tracks[i].b_slope, tracks[i].a + k * tracks[i].a_slope);
  }
#pragma unroll
  for (int i = 0; i < kRowsPerThread; ++i) {
    if (first_row + i < extent.rows)
      scan[extent.offset(views[slot], first_row + i, column)] += voxel * tracks[i].step() * sums[i];
  }
}

constexpr int kBlockSide = 16;
constexpr int kSlicesPerThread = 16;

template <Filtering Mode>
__global__ __launch_bounds__(kBlockSide* kBlockSide) void project_back(TextureBatch<Mode> images,
                                                                       const PixelMap<float>* maps,
                                                                       Range slab, Sink sink, Extent extent) {
  const int x = blockIdx.x * kBlockSide + threadIdx.x;
  const int y = blockIdx.y * kBlockSide + threadIdx.y;
  const int first_slice = blockIdx.z * kSlicesPerThread;
  if (x >= extent.columns || y >= extent.rows) return;
  const int slices = min(kSlicesPerThread, static_cast<int>(extent.planes) - first_slice);
  const auto first_z = static_cast<float>(slab.first + first_slice);
  float sums[kSlicesPerThread] = {};
  for (int view = images.layers.first; view < images.layers.end; ++view) {
    const PixelMap<float> map = maps[view];
    const auto hit = [&](int i) {
      return map(static_cast<float>(x), static_cast<float>(y), first_z + static_cast<float>(i));
    };
    const Hit<float> low = hit(0);
    const Hit<float> high = hit(slices - 1);
    if (fmaxf(low.row, high.row) <= static_cast<float>(images.stack.rows.first - 1) ||
        fminf(low.row, high.row) >= static_cast<float>(images.stack.rows.end) ||
        fmaxf(low.column, high.column) <= -1 ||
        fminf(low.column, high.column) >= static_cast<float>(images.stack.width)) {
      continue;
    }
#pragma unroll
    for (int i = 0; i < kSlicesPerThread; ++i) {
      const Hit<float> at = hit(i);
      if (i < slices) sums[i] += at.weight * images.interpolate(view, at.row, at.column);
    }
  }
#pragma unroll
  for (int i = 0; i < kSlicesPerThread; ++i) {
    if (i < slices) sink.add(first_slice + i, y * extent.columns + x, sums[i]);
  }
}

}  // namespace

template <Filtering Mode>
std::optional<Index> TextureProjector<Mode>::workspace(const CudaBackend& backend, const Subproblem& part) {
  Index bytes = LayeredArray::bytes_for(backend, view_stack(part));
  for (int axis = 0; axis < 3; ++axis) {
    if (!part.views_driven_by(axis).empty())
      bytes += LayeredArray::bytes_for(backend, plane_stack(part, axis));
  }
  return bytes;
}

template <Filtering Mode>
TextureProjector<Mode>::TextureProjector(CudaBackend& backend, const Subproblem& part)
    : backend_(backend),
      slab_(part.slab),
      rows_(part.rows),
      voxel_(static_cast<float>(part.grid.voxel)),
      pixel_maps_(backend, part.pixel_maps()),
      ray_maps_(backend, part.ray_maps()),
      view_images_(backend, view_stack(part), Mode) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int> views = part.views_driven_by(axis);
    if (!views.empty())
      driven_.push_back(
          {{backend, views}, std::make_unique<LayeredArray>(backend, plane_stack(part, axis), Mode)});
  }
}

template <Filtering Mode>
void TextureProjector<Mode>::forward(const Field& volume, Field& scan) {
  fill(backend_, scan, 0);
  const Extent extent = scan.extent();
  for (DrivenViews& driven : driven_) {
    const dim3 grid(divide_up(driven.views.size(), kViewsPerBlock),
                    divide_up(extent.columns, kColumnsPerBlock), divide_up(extent.rows, kRowsPerThread));
    driven.planes->for_each_batch(volume.data(), [&](Range planes) {
      project_forward<Mode><<<grid, dim3(kColumnsPerBlock, kViewsPerBlock), 0, backend_.stream()>>>(
          {driven.planes->texture(), driven.planes->stack(), planes}, ray_maps_.data(), driven.views.data(),
          driven.views.size(), rows_, voxel_, scan.data(), extent);
      check_launch("launching the forward projection");
    });
  }
}

template <Filtering Mode>
void TextureProjector<Mode>::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  const Extent extent = volume.extent();
  const dim3 grid(divide_up(extent.columns, kBlockSide), divide_up(extent.rows, kBlockSide),
                  divide_up(extent.planes, kSlicesPerThread));
  view_images_.for_each_batch(scan.data(), [&](Range views) {
    project_back<Mode><<<grid, dim3(kBlockSide, kBlockSide), 0, backend_.stream()>>>(
        {view_images_.texture(), view_images_.stack(), views}, pixel_maps_.data(), slab_,
        volume_sink(volume.data(), extent, weights), extent);
    check_launch("launching the back-projection");
  });
}

template class TextureProjector<Filtering::hardware>;
template class TextureProjector<Filtering::software>;

}  // namespace strata
