// Gathers and spreads the Fourier projector's samples on a GPU. In both kernels a warp first works out the
// weights of 32 samples, one in each lane. It then takes those samples in turn, with the pairs in its lanes.
#include "kernels/cuda/fourier/cuda_fourier.hpp"
#include "kernels/cuda/support/warp.cuh"

namespace strata::internal {
namespace {

using Pair = Complex<float>;

constexpr int kWarps = 8;

struct alignas(16) TwoPairs {
  Pair first;
  Pair second;

  __device__ void add(const TwoPairs& other, float factor) {
    first.add(other.first, factor);
    second.add(other.second, factor);
  }
};

struct alignas(16) SampleTaps {
  float across[kGriddingTaps];
  float down[kGriddingTaps];
  int x;  ///< the column and row of the array at which it starts
  int y;
};

/// A block takes 32 samples of each of eight neighbouring lines, which read many of the same cells.
template <int Pairs>
__global__ __launch_bounds__(kWarps* kWarpSize, 3) void gather_lines(const __grid_constant__ Gridding job) {
  constexpr int kLanesPerSample = Pairs / 2;
  __shared__ SampleTaps taps[kWarps][kWarpSize];
  const int position = blockIdx.x * kWarps + threadIdx.y;
  if (position >= job.views) return;
  const RadialLine line = job.radial[position];
  // Lines that point opposite ways are neighbours too, so those that point down are walked backwards.
  const int sense = line.y.step < 0 ? -1 : 1;
  const int first = static_cast<int>(blockIdx.y) * kWarpSize - job.last_sample;
  const int count = min(kWarpSize, job.last_sample + 1 - first);
  {
    const int sample = sense * (first + min(static_cast<int>(threadIdx.x), count - 1));
    const GridPlace x = line.x.place(sample);
    const GridPlace y = line.y.place(sample);
    SampleTaps own{
        {}, {}, Gridding::stored(x.first_cell, job.width), Gridding::stored(y.first_cell, job.height)};
#pragma unroll
    for (int tap = 0; tap < kGriddingTaps; ++tap) {
      own.across[tap] = x.weight_of_tap(tap);
      own.down[tap] = y.weight_of_tap(tap);
    }
    taps[threadIdx.y][threadIdx.x] = own;
  }
  __syncwarp();
  const TwoPairs* cells = reinterpret_cast<const TwoPairs*>(job.grid) + threadIdx.x % kLanesPerSample;
  TwoPairs* samples = reinterpret_cast<TwoPairs*>(job.lines) + threadIdx.x % kLanesPerSample;
  for (int i = threadIdx.x / kLanesPerSample; i < count; i += kWarpSize / kLanesPerSample) {
    const SampleTaps at = taps[threadIdx.y][i];
    const auto sum_taps = [&](const auto& wrapped) {
      TwoPairs sum{};
#pragma unroll
      for (int down = 0; down < kGriddingTaps; ++down) {
        const TwoPairs* row = cells + (wrapped(at.y + down, job.height) * job.pitch + at.x) * kLanesPerSample;
        TwoPairs part{};
#pragma unroll
        for (int across = 0; across < kGriddingTaps; ++across) {
          const TwoPairs cell = row[(wrapped(at.x + across, job.width) - at.x) * kLanesPerSample];
          part.add(cell, at.across[across]);
        }
        sum.add(part, at.down[down]);
      }
      return sum;
    };
    const bool is_inside = at.x + kGriddingTaps <= job.width && at.y + kGriddingTaps <= job.height;
    samples[job.sample_at(line.view, sense * (first + i)) * kLanesPerSample] =
        is_inside ? sum_taps([](int index, int /*size*/) { return index; })
                  : sum_taps([](int index, int size) { return index < size ? index : index - size; });
  }
}

constexpr int kPatchSide = 4;
/// A block's warps take this many patches along x, in two rows.
constexpr int kPatchesAcross = kWarps / 2;
/// Every line crosses the origin, so the patches of a central square each get a whole block. This is its
/// side.
constexpr int kCentralPatches = 32;

struct alignas(16) PatchWeights {
  float across[kPatchSide];
  float down[kPatchSide];
};

/// The sums of one warp's patch of cells, in registers.
template <int Pairs>
class Patch {
 public:
  __device__ explicit Patch(const Gridding& job) : job_(job) {}

  /// Adds share number `share` of `shares` of the samples that reach the patch whose first cell is (x, y).
  __device__ void add_lines(int x, int y, int share, int shares) {
    const CellSquare square = CellSquare::of(x, y, kPatchSide);
    const IntRange near = job_.lines_near(square);
    const int each = (near.end - near.first + shares - 1) / shares;
    const int end = min(near.first + (share + 1) * each, near.end);
    const int lane = threadIdx.x;
    for (int first = near.first + share * each; first < end; first += kWarpSize) {
      const IntRange own =
          first + lane < end ? job_.samples_in(square, line_at(first + lane)) : IntRange{0, 0};
      const int up_to = running_sum(own.end - own.first);
      const int total = __shfl_sync(kWholeWarp, up_to, kWarpSize - 1);
      for (int done = 0; done < total; done += kWarpSize) {
        // A binary search finds the lane whose line holds this lane's sample.
        const int number = min(done + lane, total - 1);
        int holder = 0;
#pragma unroll
        for (int step = kWarpSize / 2; step > 0; step /= 2) {
          if (__shfl_sync(kWholeWarp, up_to, holder + step - 1) <= number) holder += step;
        }
        const int sample = number + __shfl_sync(kWholeWarp, own.end - up_to, holder);
        add_samples(line_at(first + holder), sample, x, y, min(total - done, kWarpSize));
      }
    }
  }

  /// Writes the sums, or adds them to what is there.
  __device__ void store(int x, int y, bool adds) {
    Pair* first = reinterpret_cast<Pair*>(job_.grid) + threadIdx.x +
                  ((y + job_.height / 2) * job_.pitch + x + job_.width / 2) * Pairs;
#pragma unroll
    for (int i = 0; i < kPatchSide * kPatchSide; ++i) {
      Pair sum = sums_[i];
#pragma unroll
      for (int apart = Pairs; apart < kWarpSize; apart *= 2)
        sum = sum +
              Pair{__shfl_xor_sync(kWholeWarp, sum.re, apart), __shfl_xor_sync(kWholeWarp, sum.im, apart)};
      Pair* cell = first + (i / kPatchSide * job_.pitch + i % kPatchSide) * Pairs;
      if (threadIdx.x < Pairs) *cell = adds ? *cell + sum : sum;
    }
  }

 private:
  __device__ const RadialLine& line_at(int position) const {
    return job_.radial[position < job_.views ? position : position - job_.views];
  }

  /// Each of the first `count` lanes brings one sample.
  __device__ void add_samples(const RadialLine& line, int sample, int x, int y, int count) {
    constexpr int kAtOnce = kWarpSize / Pairs;
    constexpr int kInFlight = Pairs < 8 ? Pairs : 8;
    __shared__ PatchWeights weights[kWarps][kWarpSize];
    const GridPlace across = line.x.place(sample);
    const GridPlace down = line.y.place(sample);
    PatchWeights own;
#pragma unroll
    for (int i = 0; i < kPatchSide; ++i) {
      own.across[i] = across.weight_of_tap(x + i - across.first_cell);
      own.down[i] = static_cast<int>(threadIdx.x) < count ? down.weight_of_tap(y + i - down.first_cell) : 0;
    }
    const auto place = static_cast<int>(job_.sample_at(line.view, sample));
    __syncwarp();
    weights[threadIdx.y][threadIdx.x] = own;
    __syncwarp();
    const Pair* values = reinterpret_cast<const Pair*>(job_.lines) + threadIdx.x % Pairs;
    for (int first = 0; first < count; first += kAtOnce * kInFlight) {
      const auto number = [&](int i) { return first + i * kAtOnce + static_cast<int>(threadIdx.x) / Pairs; };
      Pair read[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i)
        read[i] = values[Index{__shfl_sync(kWholeWarp, place, number(i))} * Pairs];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * kAtOnce >= count) break;
        const PatchWeights weight = weights[threadIdx.y][number(i)];
#pragma unroll
        for (int row = 0; row < kPatchSide; ++row) {
          const Pair value = read[i] * weight.down[row];
#pragma unroll
          for (int column = 0; column < kPatchSide; ++column)
            sums_[row * kPatchSide + column].add(value, weight.across[column]);
        }
      }
    }
  }

  const Gridding& job_;
  Pair sums_[kPatchSide * kPatchSide] = {};
};

/// Each warp sums the samples that reach one patch, so no two write to one cell and no matrix is stored. The
/// first blocks take the central patches, which have the most samples.
template <int Pairs>
__global__ __launch_bounds__(kWarps* kWarpSize, 3) void spread_lines(const __grid_constant__ Gridding job) {
  constexpr int kCentralBlocks = kCentralPatches * kCentralPatches;
  constexpr int kCentralReach = kCentralPatches * kPatchSide / 2;
  const int block = blockIdx.x;
  const int warp = threadIdx.y;
  const bool is_central = block < kCentralBlocks;
  int x = block % kCentralPatches * kPatchSide - kCentralReach;
  int y = block / kCentralPatches * kPatchSide - kCentralReach;
  if (!is_central) {
    const int blocks_across = job.width / (kPatchesAcross * kPatchSide);
    x = ((block - kCentralBlocks) % blocks_across * kPatchesAcross + warp % kPatchesAcross) * kPatchSide -
        job.width / 2;
    y = ((block - kCentralBlocks) / blocks_across * 2 + warp / kPatchesAcross) * kPatchSide - job.height / 2;
    if (min(x, y) >= -kCentralReach && max(x, y) < kCentralReach) return;
  }
  Patch<Pairs> patch(job);
  job.for_each_repetition(x, y, kPatchSide, [&](int first_x, int first_y) {
    patch.add_lines(first_x, first_y, is_central ? warp : 0, is_central ? kWarps : 1);
  });
  if (!is_central) return patch.store(x, y, false);
#pragma unroll 1
  for (int turn = 0; turn < kWarps; ++turn) {
    if (turn == warp) patch.store(x, y, turn > 0);
    __syncthreads();
  }
}

/// Calls `launch(Fixed<pairs>)`, for a power of two from 4 to 32.
template <class Launch>
void with_pairs(int pairs, const Launch& launch) {
  pairs == 4    ? launch(Fixed<4>{})
  : pairs == 8  ? launch(Fixed<8>{})
  : pairs == 16 ? launch(Fixed<16>{})
                : launch(Fixed<32>{});
}

}  // namespace

void CudaFourier::gather(const Gridding& gridding) {
  const dim3 blocks(divide_up(gridding.views, kWarps), divide_up(2 * gridding.last_sample + 1, kWarpSize));
  const dim3 threads(kWarpSize, kWarps);
  with_pairs(gridding.pairs, [&]<int Pairs>(Fixed<Pairs>) {
    gather_lines<Pairs><<<blocks, threads, 0, backend_.stream()>>>(gridding);
  });
  check_launch("gathering spectra");
}

void CudaFourier::spread(const Gridding& gridding) {
  static_assert(kCentralPatches * kPatchSide <= kLeastFirstRadix * kLastRadix,
                "the least grid holds the square");
  const int blocks = kCentralPatches * kCentralPatches +
                     gridding.width * gridding.height / (kWarps * kPatchSide * kPatchSide);
  const dim3 threads(kWarpSize, kWarps);
  with_pairs(gridding.pairs, [&]<int Pairs>(Fixed<Pairs>) {
    spread_lines<Pairs><<<blocks, threads, 0, backend_.stream()>>>(gridding);
  });
  check_launch("spreading spectra");
}

}  // namespace strata::internal
