// Transforms the Fourier projector's lines in shared memory. A thread block takes one line of up to eight
// pairs, which fill two 32-byte sectors of each cell. The first pass reads, and the last pass writes,
// straight from and to global memory.
#include "kernels/cuda/fourier/cuda_fourier.hpp"
#include "kernels/cuda/support/warp.cuh"

namespace strata::internal {
namespace {

using Pair = Complex<float>;

constexpr int kThreadsPerMultiprocessor = 640;

/// A line has one unused place after every 16 points, and lines start on different banks. The 16 threads
/// that share a cycle of shared memory then never meet in a bank.
struct SharedLines {
  int pair_shift;  ///< a block has 2^pair_shift pairs
  int pitch;

  static SharedLines of(Index length, int pair_shift) {
    return {pair_shift, static_cast<int>(divide_up(length + length / 16, 16) * 16 + (16 >> pair_shift))};
  }
  Index bytes() const { return bytes_of<Pair>(pitch << pair_shift); }
};

/// A thread block's share of a LineTransform. An item is one butterfly of one pair.
class BlockLines {
 public:
  __device__ BlockLines(const LineTransform& lines, SharedLines shared)
      : lines_(lines),
        shared_(shared),
        line_(blockIdx.x / (lines.pairs >> shared.pair_shift)),
        first_pair_(blockIdx.x % (lines.pairs >> shared.pair_shift) << shared.pair_shift) {}

  /// Takes the samples to their spectra. `space` reads them.
  template <class Space>
  __device__ void transform(const Space& space) const {
    first_pass<Space>([&](auto& x, int pair, int position) {
      space.load(lines_, line_, first_pair_ + pair, position, x);
      twiddled_butterfly<-1>(x, lines_.fft.roots, position);
      store(x, pair, position, lines_.fft.first_shift);
    });
    for (int pass = 0; pass < lines_.fft.middle_passes(); ++pass) middle_pass<-1>(pass);
    __syncthreads();
    last_pass([&](auto& x, int pair, int position, Pair* cells, int bin, int bin_step) {
      load(x, pair, position, 0);
      butterfly<-1>(x);
#pragma unroll
      for (int k = 0; k < kLastRadix; ++k) {
        if constexpr (Space::kHasResponses) {
          lines_.for_each_alias(line_, bin + k * bin_step, [&](Index cell, const Pair& response) {
            cells[cell * lines_.pairs] = x.at[k] * response.conjugate();
          });
        } else {
          cells[centred_cell(bin, bin_step, k)] = x.at[k];
        }
      }
    });
  }

  /// The adjoint of transform().
  template <class Space>
  __device__ void restore(const Space& space) const {
    last_pass([&](auto& x, int pair, int position, const Pair* cells, int bin, int bin_step) {
      if constexpr (Space::kHasResponses) {
        load_aliases(x, cells, bin, bin_step);
      } else {
#pragma unroll
        for (int k = 0; k < kLastRadix; ++k) x.at[k] = cells[centred_cell(bin, bin_step, k)];
      }
      butterfly<1>(x);
      store(x, pair, position, 0);
    });
    for (int pass = lines_.fft.middle_passes() - 1; pass >= 0; --pass) middle_pass<1>(pass);
    __syncthreads();
    first_pass<Space>([&](auto& x, int pair, int position) {
      load(x, pair, position, lines_.fft.first_shift);
      twiddled_butterfly<1>(x, lines_.fft.roots, position);
      space.store(lines_, line_, first_pair_ + pair, position, x);
    });
  }

 private:
  __device__ Pair* shared_point(int pair, int position) const {
    extern __shared__ Pair shared_points[];
    return shared_points + pair * shared_.pitch + position + (position >> 4);
  }

  /// These two move points that lie 2^shift apart. The shift is 0, or at least 4.
  template <int Radix>
  __device__ void load(Points<float, Radix>& x, int pair, int position, int shift) const {
    const Pair* first = shared_point(pair, position);
#pragma unroll
    for (int k = 0; k < Radix; ++k) x.at[k] = first[k * (17 << shift >> 4)];
  }

  template <int Radix>
  __device__ void store(const Points<float, Radix>& x, int pair, int position, int shift) const {
    Pair* first = shared_point(pair, position);
#pragma unroll
    for (int k = 0; k < Radix; ++k) first[k * (17 << shift >> 4)] = x.at[k];
  }

  /// The offset of output k of a last butterfly, if each frequency is stored once, from minus half the
  /// length.
  __device__ Index centred_cell(int bin, int bin_step, int k) const {
    return (line_ * lines_.line_stride + (bin + (k ^ kLastRadix / 2) * bin_step) * lines_.stride) *
           lines_.pairs;
  }

  /// All loads come before the arithmetic, so that they wait for memory together.
  __device__ void load_aliases(Points<float, kLastRadix>& x, const Pair* cells, int bin, int bin_step) const {
    // The band ends short of 10/16 of the length, so a butterfly has at most 10 frequencies of each sign.
    constexpr int kAliases = 10;
    static_assert(kBandEnd * kLastRadix < kAliases);
    const auto frequency = [&](int i) { return bin + (i - kAliases) * bin_step; };
    const Pair* origin = cells + (line_ * lines_.line_stride - lines_.stored.first) * lines_.pairs;
    Points<float, 2 * kAliases> all{};
#pragma unroll
    for (int i = 0; i < 2 * kAliases; ++i) {
      if (frequency(i) >= lines_.stored.first && frequency(i) < lines_.stored.end)
        all.at[i] = origin[frequency(i) * lines_.pairs];
    }
    const ViewResponse response = lines_.responses[line_];
    x = {};
#pragma unroll
    for (int i = 0; i < 2 * kAliases; ++i) {
      Pair& sum = x.at[(i - kAliases + kLastRadix) % kLastRadix];
      sum = sum + all.at[i] * response(frequency(i));
    }
  }

  /// Calls `work(pair, butterfly)` for each item, with the pairs of a butterfly on adjacent threads.
  template <class Work>
  __device__ void for_each_item(int butterflies, const Work& work) const {
    for (int item = threadIdx.x; item < butterflies << shared_.pair_shift; item += blockDim.x)
      work(item & ((1 << shared_.pair_shift) - 1), item >> shared_.pair_shift);
  }

  template <class Space, class Work>
  __device__ void first_pass(const Work& work) const {
    const int shift = lines_.fft.first_shift;
    with_first_radix(lines_.fft.first_radix(), [&]<int Radix>(Fixed<Radix>) {
      Points<float, Radix> x;
      if constexpr (Space::kHasAdjacentSamples) {
        for (int item = threadIdx.x; item < 1 << (shift + shared_.pair_shift); item += blockDim.x)
          work(x, item >> shift, item & ((1 << shift) - 1));
      } else {
        for_each_item(1 << shift, [&](int pair, int position) { work(x, pair, position); });
      }
    });
  }

  template <int Sign>
  __device__ void middle_pass(int pass) const {
    const int before = lines_.fft.shift_after(pass);
    const int after = lines_.fft.shift_after(pass + 1);
    __syncthreads();
    with_middle_radix(before - after, [&]<int Radix>(Fixed<Radix>) {
      for_each_item(lines_.fft.length / Radix, [&](int pair, int number) {
        const int within = number & ((1 << after) - 1);
        const int position = (number >> after << before) + within;
        Points<float, Radix> x;
        load(x, pair, position, after);
        twiddled_butterfly<Sign>(x, lines_.fft.roots, within * (lines_.fft.length >> before));
        store(x, pair, position, after);
      });
    });
  }

  template <class Work>
  __device__ void last_pass(const Work& work) const {
    const int butterflies = lines_.fft.length / kLastRadix;
    for_each_item(butterflies, [&](int pair, int number) {
      Points<float, kLastRadix> x;
      work(x, pair, number * kLastRadix, reinterpret_cast<Pair*>(lines_.spectra) + first_pair_ + pair,
           lines_.fft.frequencies[number], butterflies);
    });
  }

  const LineTransform& lines_;
  SharedLines shared_;
  int line_;
  int first_pair_;
};

/// Calls `visit(k, sample)` for the points of a first butterfly that are not padding.
template <int Radix, class Visit>
__device__ void for_each_sample(const LineTransform& lines, int position, const Visit& visit) {
#pragma unroll
  for (int k = 0; k < Radix; ++k) {
    if (const int sample = lines.sample_at(position + (k << lines.fft.first_shift)); sample < lines.samples)
      visit(k, sample);
  }
}

template <int Radix>
__device__ void apply_taper(const LineTransform& lines, int position, Points<float, Radix>& x) {
  for_each_sample<Radix>(lines, position,
                         [&](int k, int sample) { x.at[k] = x.at[k] * __ldg(lines.taper + sample); });
}

/// The rows that a batch reads. The host works out which input rows each overlaps.
template <bool OfScan>
struct RowInput {
  static constexpr bool kHasAdjacentSamples = true;
  static constexpr bool kHasResponses = OfScan;

  BatchInput from;
  BatchInput::Overlap overlaps[2 * CudaFourier::kMostPairs];

  template <int Radix>
  __device__ void load(const LineTransform& lines, int line, int pair, int position,
                       Points<float, Radix>& x) const {
    x = {};
    const BatchInput::Overlap& real = overlaps[2 * pair];
    const BatchInput::Overlap& imaginary = overlaps[2 * pair + 1];
    for (int tap = 0; tap < greater(real.rows.size(), imaginary.rows.size()); ++tap) {
      Points<float, Radix> read{};
      const auto read_part = [&](const BatchInput::Overlap& overlap, float Pair::*part) {
        const float* samples = from.samples(line, overlap.rows.first + tap);
        const bool is_held = tap < overlap.rows.size();
        for_each_sample<Radix>(lines, position, [&](int k, int sample) {
          if (is_held) read.at[k].*part = __ldg(samples + sample);
        });
        return overlap.weight(overlap.rows.first + tap);
      };
      const Pair weight{read_part(real, &Pair::re), read_part(imaginary, &Pair::im)};
#pragma unroll
      for (int k = 0; k < Radix; ++k)
        x.at[k] = x.at[k] + Pair{weight.re * read.at[k].re, weight.im * read.at[k].im};
    }
    if constexpr (!OfScan) apply_taper(lines, position, x);
  }
};

template <bool OfScan>
struct RowOutput {
  static constexpr bool kHasAdjacentSamples = true;
  static constexpr bool kHasResponses = OfScan;

  BatchOutput to;

  template <int Radix>
  __device__ void store(const LineTransform& lines, int line, int pair, int position,
                        Points<float, Radix>& x) const {
    if constexpr (!OfScan) apply_taper(lines, position, x);
    const Index offset = to.output.offset_of(line, 0);
    const auto weigh = [&](Index z, float Pair::*part) {
      const float* weights = to.output.weights.of_slice(lesser(z, to.z_range.end - 1)) + offset;
      for_each_sample<Radix>(lines, position,
                             [&](int k, int sample) { x.at[k].*part *= __ldg(weights + sample); });
    };
    // An atomic addition does not wait for memory. Each element has one writer, so the result is repeatable.
    const auto write = [&](Index z, float Pair::*part) {
      float* samples = &to.output.at(z, offset);
      if (z >= to.z_range.end) return;
      if (to.adds) {
        for_each_sample<Radix>(lines, position,
                               [&](int k, int sample) { atomicAdd(samples + sample, x.at[k].*part); });
      } else if constexpr (OfScan) {
        for_each_sample<Radix>(lines, position, [&](int k, int sample) { samples[sample] = x.at[k].*part; });
      }
    };
    const Index z = to.z_range.first + 2 * pair;
    if (!OfScan && to.output.weights.data != nullptr) {
      weigh(z, &Pair::re);
      weigh(z + 1, &Pair::im);
    }
    write(z, &Pair::re);
    write(z + 1, &Pair::im);
  }
};

struct Columns {
  static constexpr bool kHasAdjacentSamples = false;
  static constexpr bool kHasResponses = false;

  __device__ static Pair& cell(const LineTransform& lines, int line, int pair, int sample) {
    return reinterpret_cast<Pair*>(
        lines.spectra)[(line * lines.line_stride + sample * lines.stride) * lines.pairs + pair];
  }

  template <int Radix>
  __device__ void load(const LineTransform& lines, int line, int pair, int position,
                       Points<float, Radix>& x) const {
    x = {};
    for_each_sample<Radix>(lines, position,
                           [&](int k, int sample) { x.at[k] = cell(lines, line, pair, sample); });
    apply_taper(lines, position, x);
  }

  template <int Radix>
  __device__ void store(const LineTransform& lines, int line, int pair, int position,
                        Points<float, Radix>& x) const {
    apply_taper(lines, position, x);
    for_each_sample<Radix>(lines, position,
                           [&](int k, int sample) { cell(lines, line, pair, sample) = x.at[k]; });
  }
};

template <bool Restores, class Space>
__global__ __launch_bounds__(kThreadsPerMultiprocessor,
                             1) void transform_lines(const __grid_constant__ LineTransform lines,
                                                     SharedLines shared,
                                                     const __grid_constant__ Space space) {
  if constexpr (Restores) {
    BlockLines(lines, shared).restore(space);
  } else {
    BlockLines(lines, shared).transform(space);
  }
}

template <bool Restores, class Space>
void launch_lines(const CudaBackend& backend, const LineTransform& lines, const Space& space) {
  constexpr Index kReservedPerBlock = 1024;  // bytes of shared memory that the driver takes
  constexpr Index kMostBlocks = 5;
  const cudaDeviceProp& card = backend.properties();
  SharedLines shared = SharedLines::of(lines.fft.length, lines.pairs >= 8 ? 3 : 2);
  while (shared.bytes() > static_cast<Index>(card.sharedMemPerBlockOptin))
    shared = SharedLines::of(lines.fft.length, shared.pair_shift - 1);
  const Index blocks = clamped<Index>(
      static_cast<Index>(card.sharedMemPerMultiprocessor) / (shared.bytes() + kReservedPerBlock), 1,
      kMostBlocks);
  const auto threads = static_cast<unsigned>(kThreadsPerMultiprocessor / kWarpSize / blocks * kWarpSize);
  check(cudaFuncSetAttribute(transform_lines<Restores, Space>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared.bytes())),
        "reserving shared memory");
  const auto count = static_cast<unsigned>(lines.lines * (lines.pairs >> shared.pair_shift));
  transform_lines<Restores><<<count, threads, shared.bytes(), backend.stream()>>>(lines, shared, space);
  check_launch("launching a Fourier transform");
}

template <bool OfScan>
RowInput<OfScan> row_input(const BatchInput& from) {
  RowInput<OfScan> input{from, {}};
  for (Index z = 0; z < from.z_range.size(); ++z) input.overlaps[z] = from.overlap(from.z_range.first + z);
  return input;
}

}  // namespace

Index CudaFourier::longest_transform(Index shared_bytes) {
  return (shared_bytes / bytes_of<Pair>(1) - 32) * 16 / 17;
}

void CudaFourier::transform_rows(const LineTransform& lines, const BatchInput& from) {
  lines.responses != nullptr ? launch_lines<false>(backend_, lines, row_input<true>(from))
                             : launch_lines<false>(backend_, lines, row_input<false>(from));
}

void CudaFourier::restore_rows(const LineTransform& lines, const BatchOutput& to) {
  lines.responses != nullptr ? launch_lines<true>(backend_, lines, RowOutput<true>{to})
                             : launch_lines<true>(backend_, lines, RowOutput<false>{to});
}

void CudaFourier::transform_columns(const LineTransform& lines) {
  launch_lines<false>(backend_, lines, Columns{});
}
void CudaFourier::restore_columns(const LineTransform& lines) {
  launch_lines<true>(backend_, lines, Columns{});
}

}  // namespace strata::internal
