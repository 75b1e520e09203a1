// From what the detector recorded to line integrals.
#pragma once

#include <cmath>
#include <cstdint>

#include "geometry/sampling.hpp"
#include "kernels/common/site.hpp"

namespace strata {

/// What a correction had to mend: the terms of its Sums.
enum Repair {
  kFilled,      ///< not finite, or flat <= dark: replaced by the mean of its neighbours
  kBlocked,     ///< counts <= dark: taken as opaque
  kUnlit,       ///< flat <= dark here and all round: taken as air
  kUnfillable,  ///< not finite here and all round
  kRepairKinds
};

/// b = -log((counts - dark) / (flat - dark)). The frames reach one row beyond the output at each end where
/// the detector does, so that repairs do not depend on how rows are split among ranks.
template <class Sample>
struct Correct {
  const Sample* frames;
  Extent frames_extent;
  const float* dark;  ///< one frame; null where the samples are line integrals already
  const float* open;  ///< one frame of flat - dark
  Index first_row;    ///< the row of the frames that is the output's first
  float* output;
  const std::uint8_t*
      owned_rows;  ///< [view][row] of the output: whether this rank is the one to count it; null if it is
  Index owned_pitch;

  STRATA_PORTABLE Sums<kRepairKinds> operator()(Site site) const {
    Sums<kRepairKinds> repairs;
    const Index row = first_row + site.row;
    const Index pixel = frames_extent.offset(0, row, site.column);
    float value = line_integral(site.plane, pixel);
    if (!std::isfinite(value)) {
      value = mean_of_neighbours(site.plane, row, site.column);
      if (std::isfinite(value)) {
        repairs.terms[kFilled] = 1;
      } else {
        value = 0;
        repairs.terms[kUnlit] = is_unlit(pixel) ? 1 : 0;
        repairs.terms[kUnfillable] = is_unlit(pixel) ? 0 : 1;
      }
    } else if (dark != nullptr && sample(site.plane, pixel) <= dark[pixel]) {
      repairs.terms[kBlocked] = 1;
    }
    output[site.offset] = value;
    return owned_rows == nullptr || owned_rows[site.plane * owned_pitch + site.row] != 0
               ? repairs
               : Sums<kRepairKinds>{};
  }

 private:
  STRATA_PORTABLE float sample(Index view, Index pixel) const {
    return static_cast<float>(frames[view * frames_extent.plane_size() + pixel]);
  }

  STRATA_PORTABLE bool is_unlit(Index pixel) const { return dark != nullptr && open[pixel] <= 0; }

  STRATA_PORTABLE float line_integral(Index view, Index pixel) const {
    const float counts = sample(view, pixel);
    if (dark == nullptr || !std::isfinite(counts)) return counts;
    if (!(open[pixel] > 0 && std::isfinite(open[pixel]))) return NAN;
    // A blocked ray is given half a count, and never more than a thousandth of the open beam.
    const float signal = counts - dark[pixel];
    return -std::log(signal > 0 ? signal / open[pixel] : lesser(0.5F / open[pixel], 1e-3F));
  }

  /// Over the 3 x 3 pixels around; NaN if none is finite.
  STRATA_PORTABLE float mean_of_neighbours(Index view, Index row, Index column) const {
    const Range rows = intersection({row - 1, row + 2}, {0, frames_extent.rows});
    const Range columns = intersection({column - 1, column + 2}, {0, frames_extent.columns});
    float sum = 0;
    float count = 0;
    for (Index r = rows.first; r < rows.end; ++r) {
      for (Index c = columns.first; c < columns.end; ++c) {
        const float value = line_integral(view, frames_extent.offset(0, r, c));
        if (!std::isfinite(value)) continue;
        sum += value;
        count += 1;
      }
    }
    return count > 0 ? sum / count : NAN;
  }
};

struct Resample {
  const float* frames;
  Extent frames_extent;
  Sampling sampling;
  float* output;

  STRATA_PORTABLE void operator()(Site site) const {
    const Index column = (site.column - sampling.first_column) * sampling.columns;
    float sum = 0;
    if (column >= 0 && column + sampling.columns <= frames_extent.columns) {
      for (Index down = 0; down < sampling.rows; ++down) {
        for (Index across = 0; across < sampling.columns; ++across)
          sum += frames[frames_extent.offset(site.plane, site.row * sampling.rows + down, column + across)];
      }
    }
    output[site.offset] = sum / static_cast<float>(sampling.rows * sampling.columns);
  }
};

}  // namespace strata
