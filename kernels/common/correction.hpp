// From what the detector recorded to line integrals.
#pragma once

#include <cmath>
#include <cstdint>

#include "geometry/sampling.hpp"
#include "kernels/common/median.hpp"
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

/// The rows of an operation whose repairs this rank is the one to count. By default, none.
struct CountedRows {
  const std::uint8_t* owned = nullptr;  ///< [view][row], from the first of `rows` on, after binning
  Index pitch = 0;
  Range rows;
  Index bin = 1;

  STRATA_PORTABLE bool has(Site site) const {
    return rows.contains(site.row) && owned[site.plane * pitch + (site.row - rows.first) / bin] != 0;
  }
};

struct ViewLight {
  float later_share;  ///< of the later flat in its own
  float drift;
};

/// b = -log((counts - dark) / (flat - dark)) - drift. The frames reach one row beyond the output at each end
/// where the detector does, so that repairs do not depend on how rows are split among ranks.
template <class Sample>
struct Correct {
  const Sample* frames;
  Extent frames_extent;
  const float* dark;  ///< one frame; null where the samples are line integrals already
  const float* open;  ///< one frame of flat - dark
  const float* later_open;
  const ViewLight* lights;
  Index first_row;  ///< the row of the frames that is the output's first
  float* output;
  CountedRows counted;

  STRATA_PORTABLE Sums<kRepairKinds> operator()(Site site) const {
    Sums<kRepairKinds> repairs;
    const Index row = first_row + site.row;
    const Index pixel = frames_extent.offset(0, row, site.column);
    float value = line_integral(site.plane, pixel);
    if (!std::isfinite(value)) {
      value = mean_of_neighbours(site.plane, row, site.column);
      const float count = counted.has(site) ? 1 : 0;
      if (std::isfinite(value)) {
        repairs.terms[kFilled] = count;
      } else if (dark != nullptr && open_at(site.plane, pixel) <= 0) {
        value = lights[site.plane].drift;
        repairs.terms[kUnlit] = count;
      } else {
        value = 0;
        repairs.terms[kUnfillable] = 1;  // in a margin too, since filters would spread it
      }
    } else if (dark != nullptr && sample(site.plane, pixel) <= dark[pixel] && counted.has(site)) {
      repairs.terms[kBlocked] = 1;
    }
    output[site.offset] = value - lights[site.plane].drift;
    return repairs;
  }

 private:
  STRATA_PORTABLE float sample(Index view, Index pixel) const {
    return static_cast<float>(frames[view * frames_extent.plane_size() + pixel]);
  }

  STRATA_PORTABLE float open_at(Index view, Index pixel) const {
    return mix(open[pixel], later_open[pixel], lights[view].later_share);
  }

  STRATA_PORTABLE float line_integral(Index view, Index pixel) const {
    const float counts = sample(view, pixel);
    if (dark == nullptr || !std::isfinite(counts)) return counts;
    const float beam = open_at(view, pixel);
    if (!(beam > 0 && std::isfinite(beam))) return NAN;
    // A blocked ray is given half a count, and never more than a thousandth of the open beam.
    const float signal = counts - dark[pixel];
    return -std::log(signal > 0 ? signal / beam : lesser(0.5F / beam, 1e-3F));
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

/// Replaces a pixel that is further than `threshold` from the median of 3 x 3. At the detector's edges, the
/// window moves inwards.
struct RemoveZingers {
  const float* frames;
  Extent frames_extent;
  Index first_row;
  float threshold;
  float* output;
  CountedRows counted;

  STRATA_PORTABLE Sums<1> operator()(Site site) const {
    const auto window = [](Index middle, Index length) {
      const auto first = greater<Index>(lesser(middle - 1, length - 3), 0);
      return Range{first, lesser(first + 3, length)};
    };
    const Range rows = window(first_row + site.row, frames_extent.rows);
    const Range columns = window(site.column, frames_extent.columns);
    const float* corner = frames + frames_extent.offset(site.plane, rows.first, columns.first);
    const float value = frames[frames_extent.offset(site.plane, first_row + site.row, site.column)];
    // Most pixels are plainly near the median, which is quicker to see than to find it.
    Index far = 0;
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index column = 0; column < columns.size(); ++column)
        far += std::abs(corner[row * frames_extent.columns + column] - value) > threshold ? 1 : 0;
    }
    const Index count = rows.size() * columns.size();
    const float median = 2 * far < count ? value : median_of(count, [&](Index i) {
      return corner[i / columns.size() * frames_extent.columns + i % columns.size()];
    });
    const bool is_zinger = std::abs(value - median) > threshold;
    output[site.offset] = is_zinger ? median : value;
    return {{is_zinger && counted.has(site) ? 1. : 0.}};
  }
};

/// b becomes c1 b + c2 b^2 + ...
struct Harden {
  static constexpr int kMostTerms = 6;
  float* values;
  float coefficients[kMostTerms] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host-only

  STRATA_PORTABLE void operator()(Site site) const {
    float sum = 0;
    for (int term = kMostTerms - 1; term >= 0; --term) sum = (sum + coefficients[term]) * values[site.offset];
    values[site.offset] = sum;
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
