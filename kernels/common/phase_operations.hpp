// Paganin's filter. It is real and even, so two frames share a complex transform.
#pragma once

#include <cmath>

#include "kernels/common/fourier_operations.hpp"

namespace strata {

/// Transmission from line integrals, padded with its edges. Sites are (pair of frames, row, column).
struct LoadFramePairs {
  const float* frames;
  Extent extent;
  Index first_row;  ///< of the frames, at the transform's first; it may lie before them
  Index first_column;
  float* pairs;

  STRATA_PORTABLE void operator()(Site site) const {
    const auto row = clamped<Index>(first_row + site.row, 0, extent.rows - 1);
    const auto column = clamped<Index>(first_column + site.column, 0, extent.columns - 1);
    for (Index part = 0; part < 2; ++part) {
      const Index frame = lesser(2 * site.plane + part, extent.planes - 1);
      pairs[2 * site.offset + part] = std::exp(-frames[extent.offset(frame, row, column)]);
    }
  }
};

/// Applies the filter, and normalises the transform.
struct DampSpectra {
  float* spectra;
  Extent extent;
  float length;  ///< in pixels

  STRATA_PORTABLE void operator()(Site site) const {
    const auto down = frequency_at<float>(site.row, extent.rows);
    const auto across = frequency_at<float>(site.column, extent.columns);
    const float gain =
        paganin_gain(length, down * down + across * across) / static_cast<float>(extent.plane_size());
    spectra[2 * site.offset] *= gain;
    spectra[2 * site.offset + 1] *= gain;
  }
};

/// Back to line integrals. Sites are those of the frames.
struct StoreFramePairs {
  const float* pairs;
  Extent pairs_extent;
  Index margin;
  float* frames;

  STRATA_PORTABLE void operator()(Site site) const {
    constexpr float kDarkest = 1e-6F;  // below it, the transform's rounding is all that is left
    const Index place = pairs_extent.offset(site.plane / 2, site.row + margin, site.column + margin);
    frames[site.offset] = -std::log(greater(pairs[2 * place + site.plane % 2], kDarkest));
  }
};

}  // namespace strata
