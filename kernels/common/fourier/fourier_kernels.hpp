// Defines the steps that a back end provides for the Fourier projector. All work on a batch of slices, in
// which two slices form one complex slice, called a pair. The pairs of a batch are adjacent in memory, so
// that they share every weight.
#pragma once

#include "kernels/common/fourier/fft_passes.hpp"
#include "kernels/common/fourier/gridding.hpp"
#include "kernels/common/projectors/output_view.hpp"
#include "kernels/common/projectors/slicewise.hpp"

namespace strata::internal {

/// The response is flat up to this many cycles a pixel or voxel, whichever is coarser. It then falls to 0 at
/// kBandEnd as a raised cosine, which is symmetric about the Nyquist frequency.
inline constexpr float kBandFlat = 1 - kBandEnd;

/// exp(2 pi i turns).
STRATA_PORTABLE Complex<float> phasor(float turns) {
  const float angle = 6.2831853F * turns;
#ifdef __CUDA_ARCH__
  return {__cosf(angle), __sinf(angle)};
#else
  return {std::cos(angle), std::sin(angle)};
#endif
}

/// The factor from a sample of the slice's spectrum to the spectrum of one view's row.
struct alignas(16) ViewResponse {
  std::uint32_t phase_step;  ///< from one sample to the next, in turns times 2^32; it places the axis
  float frequency_step;      ///< in the unit of kBandFlat
  float gain;

  STRATA_PORTABLE Complex<float> operator()(int sample) const {
    const float fallen =
        (std::abs(static_cast<float>(sample)) * frequency_step - kBandFlat) * (1 / (kBandEnd - kBandFlat));
    const float band = fallen <= 0 ? 1 : (1 + phasor(lesser(fallen, 1.0F) / 2).re) / 2;
    const auto phase = static_cast<std::int32_t>(phase_step * static_cast<std::uint32_t>(sample));
    return phasor(static_cast<float>(phase) * static_cast<float>(1 / SampleSteps::kUnit)) * (gain * band);
  }
};

/// A set of lines that are transformed, with the places of their samples in space and of their spectra.
struct LineTransform {
  FftPasses fft;
  Index lines;
  int pairs;

  int samples;         ///< of a line in space; the rest of the transform is padded with zeros
  int origin;          ///< the sample whose phase is 0
  const float* taper;  ///< a factor for each sample

  float* spectra;
  Index line_stride;  ///< the strides are in cells of `pairs` complex values
  Index stride;
  IntRange stored;  ///< the frequencies that are stored; past half the length they are aliases of the others
  const ViewResponse* responses;  ///< for each line, or null if the response is 1

  /// The sample at a position of the transform's input. It is `samples` or more in the padding.
  STRATA_PORTABLE int sample_at(int position) const {
    return position + origin < fft.length ? position + origin : position + origin - fft.length;
  }

  /// Calls `visit(cell, response)` for each stored frequency that falls on a bin of the transform.
  template <class Visit>
  STRATA_PORTABLE void for_each_alias(Index line, int bin, const Visit& visit) const {
    const auto at = [&](int frequency) {
      visit(line * line_stride + (frequency - stored.first) * stride,
            responses == nullptr ? Complex<float>{1, 0} : responses[line](frequency));
    };
    if (bin < stored.end) at(bin);
    if (bin - fft.length >= stored.first) at(bin - fft.length);
  }
};

/// Reads the slices or detector rows of a batch. Each is the mean over its height of the input's rows, taken
/// as layers of constant value. Those weights are the same in both directions, so the pair stays adjoint.
struct BatchInput {
  SlicewiseInput input;
  Range z_range;
  float gain;

  /// The rows of the input that one z overlaps.
  struct Overlap {
    Range rows;
    float low;  ///< its edges, counted from the lower edge of the first row
    float high;
    float gain;

    STRATA_PORTABLE float weight(Index row) const {
      const auto edge = static_cast<float>(row - rows.first);
      return gain * (lesser(high, edge + 1) - greater(low, edge));
    }
  };

  STRATA_PORTABLE Overlap overlap(Index z) const {
    constexpr double kSnap = 1e-6;
    const double height = std::abs(input.z_map.step);
    const double low = input.z_map.first + static_cast<double>(z) * input.z_map.step + (1 - height) / 2;
    const Range rows = intersection(
        {static_cast<Index>(std::floor(low + kSnap)), static_cast<Index>(std::ceil(low + height - kSnap))},
        z_range.contains(z) ? input.stack.rows : Range{});
    const double past = low - static_cast<double>(rows.first);
    return {rows, static_cast<float>(past), static_cast<float>(past + height),
            gain / static_cast<float>(height)};
  }

  STRATA_PORTABLE const float* samples(Index line, Index row) const {
    return input.stack.data + line * input.stack.layer_stride +
           (row - input.stack.rows.first) * input.stack.row_stride;
  }
};

/// Where the slices or detector rows of a batch go.
struct BatchOutput {
  OutputView output;
  Range z_range;
  bool adds;  ///< otherwise they replace the output, which then has no weights
};

class FourierKernels {
 public:
  FourierKernels() = default;
  FourierKernels(const FourierKernels&) = delete;
  FourierKernels& operator=(const FourierKernels&) = delete;
  virtual ~FourierKernels() = default;

  /// Transforms rows of a volume or a scan. Each stored frequency is multiplied by the conjugate response.
  virtual void transform_rows(const LineTransform& lines, const BatchInput& from) = 0;
  /// The adjoint of transform_rows().
  virtual void restore_rows(const LineTransform& lines, const BatchOutput& to) = 0;

  /// Transforms lines in place. Sample i is where the i-th stored frequency will be.
  virtual void transform_columns(const LineTransform& lines) = 0;
  /// The adjoint of transform_columns().
  virtual void restore_columns(const LineTransform& lines) = 0;

  /// Each replaces its output.
  virtual void gather(const Gridding& gridding) = 0;
  virtual void spread(const Gridding& gridding) = 0;
};

}  // namespace strata::internal
