// Lists the functors that only the Kokkos back end launches. Each is called once for every element of an
// extent, as a pointwise operation is.
#pragma once

#include <variant>

#include "kernels/common/backend/backend.hpp"
#include "kernels/kokkos/functors/fourier_steps.hpp"
#include "kernels/kokkos/functors/slicewise_sums.hpp"
#include "kernels/kokkos/functors/transpose_sums.hpp"

namespace strata::internal {

/// A strided copy of 4-byte words, for which Kokkos has no call. It runs over [1][run][word].
struct CopyRuns {
  std::uint32_t* to;
  const std::uint32_t* from;
  Index to_pitch;  ///< the pitches are in words
  Index from_pitch;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    to[element.row * to_pitch + element.column] = from[element.row * from_pitch + element.column];
  }
};

/// Runs over the output, with the longest of its adjacent axes as the columns.
struct Convolve {
  Convolution job;

  Extent extent() const {
    return job.inner == 1 ? Extent{job.outer, 1, job.wanted.size()}
                          : Extent{job.outer, job.wanted.size(), job.inner};
  }

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto place = static_cast<int>(job.wanted.first + (job.inner == 1 ? element.column : element.row));
    const float* input =
        job.from + element.plane * job.slots * job.inner + (job.inner == 1 ? 0 : element.column);
    float sum = 0;
    for (int tap = 0; tap < job.taps; ++tap) {
      const int source = job.source_of(place - job.before + tap);
      if (source >= 0)
        sum += job.weights[tap] * input[(source < job.slots ? source : source % job.slots) * job.inner];
    }
    job.to[element.offset] = job.scale_at(place) * sum;
  }
};

using Kernel = std::variant<CopyRuns, Convolve,
                            // kokkos-general (quad_images.hpp, general_sums.hpp)
                            StageQuads, SumAlongRays<false>, SumAlongRays<true>, SumOverViews<false>,
                            SumOverViews<true>, SumOverStoredViews,
                            // kokkos-slicewise (slicewise_sums.hpp)
                            StageLines, SumOverLines<false>, SumOverLines<true>,
                            // kokkos-matched (transpose_sums.hpp)
                            WeighByStep, SumCrossingRays<false>, SumCrossingRays<true>,
                            // kokkos-fourier (fourier_steps.hpp)
                            LoadRows, StoreRows, MoveColumns, MoveSpectra, FourierPass<-1>, FourierPass<1>,
                            GatherSamples, SpreadSamples<1>, SpreadSamples<kKokkosPairs>>;

}  // namespace strata::internal
