#include <algorithm>

#include "geometry/quarter_turns.hpp"
#include "kernels/cuda/add_column.cuh"
#include "kernels/cuda/texture_batch.cuh"
#include "kernels/cuda/warp.cuh"

namespace strata {
namespace {

constexpr int kThreads = 256;
template <Texels Kind>
constexpr int kBlocksPerMultiprocessor = Kind == Texels::filtered ? 3 : 2;

// The texture units serve four lanes at a time, and in one cycle only if their texels lie close, so in both
// kernels those lanes form a 2 x 2 square. Neighbouring views share a block, since they read nearly the same
// texels.
constexpr int kRowStep = 2;
constexpr int kColumnsPerBlock = kWarpSize / kRowStep;
constexpr int kSetsPerBlock = 8;
constexpr int kRowsPerThread = 8;

template <int Turns>
struct Rays {
  const RayMap<float>* maps;
  const ViewSet<Turns>* sets;
  const int* driven;
  int driven_count;
  Range rows;
  float voxel;
};

template <Texels Kind, int Turns>
__global__ __launch_bounds__(kThreads,
                             kBlocksPerMultiprocessor<Kind>) void project_forward(TextureBatch<Kind> planes,
                                                                                  Rays<Turns> rays,
                                                                                  Sink sink) {
  const int slot = blockIdx.x * kSetsPerBlock + threadIdx.y;
  const int column = blockIdx.y * kColumnsPerBlock + threadIdx.x / 4 * 2 + threadIdx.x % 2;
  const int first_row = blockIdx.z * kRowsPerThread * kRowStep + threadIdx.x / 2 % 2;
  if (slot >= rays.driven_count || column >= sink.level_stride) return;
  const int set = rays.driven[slot];
  const RayMap<float> map = rays.maps[set];
  Track<float> tracks[kRowsPerThread];
#pragma unroll
  for (int i = 0; i < kRowsPerThread; ++i) {
    tracks[i] = map(static_cast<float>(lesser(rays.rows.first + first_row + i * kRowStep, rays.rows.end - 1)),
                    static_cast<float>(column));
  }
  float sums[kRowsPerThread][Turns] = {};
  bool any_met = false;
  const auto add_layers = [&](Range layers, int turns_on) {
    int first = INT_MAX;
    int end = 0;
#pragma unroll
    for (const Track<float>& track : tracks) {
      if (const Range met = layers_met(track, planes.stack, layers); !met.empty()) {
        first = min(first, static_cast<int>(met.first));
        end = max(end, static_cast<int>(met.end));
      }
    }
    any_met |= first < end;
#pragma unroll(Turns == 1 ? 2 : 1)
    for (int plane = first; plane < end; ++plane) {
      const auto k = static_cast<float>(plane);
#pragma unroll
      for (int i = 0; i < kRowsPerThread; ++i) {
        const Channels<Turns> texel = planes.interpolate(plane, tracks[i].b + k * tracks[i].b_slope,
                                                         tracks[i].a + k * tracks[i].a_slope);
        for (int turn = 0; turn < Turns; ++turn) sums[i][turn] += texel.turn[(turn + turns_on) % Turns];
      }
    }
  };
  add_layers(planes.layers, 0);
  if constexpr (Turns == 4) {
    // Only the near half of the planes is staged. The far half is the near one, half a turn on.
    const auto last = static_cast<float>(planes.stack.width - 1);
#pragma unroll
    for (Track<float>& track : tracks)
      track = {last - (track.a + last * track.a_slope), track.a_slope, track.b + last * track.b_slope,
               -track.b_slope};
    add_layers(intersection(planes.layers, {0, planes.stack.width / 2}), 2);
  }
  if (!any_met) return;
  const float unit = rays.voxel / planes.scale();
  const ViewSet<Turns> members = rays.sets[set];
#pragma unroll
  for (int turn = 0; turn < Turns; ++turn) {
    if (members.views[turn] < 0) continue;
    add_column<kRowsPerThread>(
        sink, members.views[turn] * rays.rows.size() * sink.level_stride + column, rays.rows.size(),
        [&](int i) { return first_row + i * kRowStep; },
        [&](int i) { return unit * tracks[i].step() * sums[i][turn]; });
  }
}

constexpr int kBlockSide = 16;

template <int Turns>
constexpr int kSlicesPerThread = Turns == 1 ? 16 : 8;

/// With four turns a thread owns a cell of one quadrant, and the three cells that it turns into.
template <int Turns>
__host__ __device__ Index cells_along(Index side) {
  return Turns == 1 ? side : divide_up(side, 2);
}

template <Texels Kind, int Turns = kTurnsOf<Kind>>
__global__ __launch_bounds__(kThreads, kBlocksPerMultiprocessor<Kind>) void project_back(
    TextureBatch<Kind> images, const PixelMap<float>* maps, Range slab, Sink sink, Extent extent) {
  constexpr int kSlices = kSlicesPerThread<Turns>;
  const int warp = threadIdx.x / kWarpSize;
  Cell cells[Turns] = {
      {static_cast<int>(blockIdx.x * kBlockSide + warp % 2 * 8 + threadIdx.x % 2 + threadIdx.x / 4 % 4 * 2),
       static_cast<int>(blockIdx.y * kBlockSide + warp / 2 * 4 + threadIdx.x / 2 % 2 +
                        threadIdx.x / 16 % 2 * 2)}};
  if (cells[0].x >= cells_along<Turns>(extent.columns) || cells[0].y >= cells_along<Turns>(extent.rows))
    return;
  // Of an odd side's middle row, only the centre is not a turn of another cell. It turns into itself.
  const bool in_middle_row = Turns > 1 && 2 * cells[0].y + 1 == extent.rows;
  if (in_middle_row && cells[0].x != cells[0].y) return;
  for (int turn = 1; turn < Turns; ++turn) cells[turn] = cells[turn - 1].turned(extent.columns);

  const int first_slice = blockIdx.z * kSlices;
  const int slices = min(kSlices, static_cast<int>(extent.planes) - first_slice);
  const auto first_z = static_cast<float>(slab.first + first_slice);
  float sums[kSlices][Turns] = {};
  for (int set = images.layers.first; set < images.layers.end; ++set) {
    const PixelMap<float> map = maps[set];
#pragma unroll
    for (int place = 0; place < Turns; ++place) {
      const auto hit = [&](int i) {
        return map(static_cast<float>(cells[place].x), static_cast<float>(cells[place].y),
                   first_z + static_cast<float>(i));
      };
      Footprint footprint;
      footprint.include(hit(0));
      footprint.include(hit(slices - 1));
      if (!footprint.meets(images.stack)) continue;
#pragma unroll
      for (int i = 0; i < kSlices; ++i) {
        const Hit<float> at = hit(i);
        const Channels<Turns> texel = images.interpolate(set, at.row, at.column);
        for (int turn = 0; turn < Turns; ++turn)
          sums[i][(place + turn) % Turns] += at.weight * texel.turn[turn];
      }
    }
  }
  const float unscale = 1 / images.scale();
#pragma unroll
  for (int turn = 0; turn < Turns; ++turn) {
    if (in_middle_row && turn > 0) break;
    add_column<kSlices>(
        sink, cells[turn].y * extent.columns + cells[turn].x, first_slice + slices,
        [&](int i) { return first_slice + i; }, [&](int i) { return unscale * sums[i][turn]; });
  }
}

/// The views in sets, and the problem that has one view for each.
template <Texels Kind>
struct SetProblem {
  Subproblem bases;
  std::vector<ViewSet<kTurnsOf<Kind>>> sets;

  static std::optional<SetProblem> of(const Subproblem& part) {
    SetProblem problem{part, {}};
    if constexpr (Kind == Texels::quarter_turns) {
      const auto grouping = group_quarter_turns(part);
      if (!grouping) return std::nullopt;
      problem.bases = grouping->bases;
      for (const auto& members : grouping->members)
        std::copy(members.begin(), members.end(), problem.sets.emplace_back().views);
    } else {
      for (int view = 0; view < count_of(part.geometry.views); ++view) problem.sets.push_back({{view}});
    }
    return problem;
  }

  StackShape staged_planes(int axis) const {
    StackShape planes = plane_stack(bases, axis);
    planes.layers.end = planes.layers.first + cells_along<kTurnsOf<Kind>>(planes.layers.size());
    return planes;
  }
};

}  // namespace

template <Texels Kind>
std::optional<Offer> TextureProjector<Kind>::offer(const CudaBackend& backend, const Subproblem& part) {
  const auto problem = SetProblem<Kind>::of(part);
  if (!problem) return std::nullopt;
  // With fewer than three views a set, shared memory is faster.
  Offer offer{LayeredArray::bytes_for(backend, view_stack(problem->bases), Kind),
              kTurnsOf<Kind> == 1 || part.geometry.views.size() >= 3 * problem->sets.size()};
  for (int axis = 0; axis < 3; ++axis) {
    if (!problem->bases.views_driven_by(axis).empty())
      offer.workspace_bytes += LayeredArray::bytes_for(backend, problem->staged_planes(axis), Kind);
  }
  return offer;
}

template <Texels Kind>
TextureProjector<Kind>::TextureProjector(CudaBackend& backend, const Subproblem& part)
    : backend_(backend),
      scale_(backend),
      slab_(part.slab),
      rows_(part.rows),
      voxel_(static_cast<float>(part.grid.voxel)) {
  const SetProblem<Kind> problem = SetProblem<Kind>::of(part).value();
  sets_ = {backend, problem.sets};
  pixel_maps_ = {backend, problem.bases.pixel_maps()};
  ray_maps_ = {backend, problem.bases.ray_maps()};
  view_images_ = std::make_unique<LayeredArray>(backend, view_stack(problem.bases), Kind);
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<int> sets = problem.bases.views_driven_by(axis);
    if (!sets.empty())
      driven_.push_back(
          {{backend, sets}, std::make_unique<LayeredArray>(backend, problem.staged_planes(axis), Kind)});
  }
}

template <Texels Kind>
void TextureProjector<Kind>::forward(const Field& volume, Field& scan) {
  constexpr int kTurns = kTurnsOf<Kind>;
  fill(backend_, scan, 0);
  const Extent extent = scan.extent();
  const float* largest = find_largest(volume);
  for (const DrivenSets& driven : driven_) {
    const Rays<kTurns> rays{ray_maps_.data(),
                            sets_.data(),
                            driven.sets.data(),
                            static_cast<int>(driven.sets.size()),
                            rows_,
                            voxel_};
    const dim3 grid(divide_up(rays.driven_count, kSetsPerBlock), divide_up(extent.columns, kColumnsPerBlock),
                    divide_up(extent.rows, kRowsPerThread * kRowStep));
    const StackShape& stack = driven.planes->stack();
    for_each_batch<Kind>(*driven.planes, PlaneTexels<kTurns>{{stack, volume.data()}},
                         StagingTile(kTurns > 1 || stack.column_stride != 1), largest, backend_.stream(),
                         [&](const TextureBatch<Kind>& planes) {
                           project_forward<<<grid, dim3(kWarpSize, kSetsPerBlock), 0, backend_.stream()>>>(
                               planes, rays, scan_sink(scan.data(), extent));
                           check_launch("launching the forward projection");
                         });
  }
}

template <Texels Kind>
void TextureProjector<Kind>::back(const Field& scan, Field& volume, const VoxelWeights& weights) {
  constexpr int kTurns = kTurnsOf<Kind>;
  const Extent extent = volume.extent();
  const dim3 grid(divide_up(cells_along<kTurns>(extent.columns), kBlockSide),
                  divide_up(cells_along<kTurns>(extent.rows), kBlockSide),
                  divide_up(extent.planes, kSlicesPerThread<kTurns>));
  for_each_batch<Kind>(
      *view_images_, ViewTexels<kTurns>{{view_images_->stack(), scan.data()}, sets_.data()},
      StagingTile(false), find_largest(scan), backend_.stream(), [&](const TextureBatch<Kind>& images) {
        project_back<<<grid, kThreads, 0, backend_.stream()>>>(
            images, pixel_maps_.data(), slab_, volume_sink(volume.data(), extent, weights), extent);
        check_launch("launching the back-projection");
      });
}

template class TextureProjector<Texels::filtered>;
template class TextureProjector<Texels::exact>;
template class TextureProjector<Texels::quarter_turns>;

}  // namespace strata
