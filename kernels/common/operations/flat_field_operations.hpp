// Converts raw counts to line integrals by flat-field correction, and repairs pixels that have no valid
// value:
//
//   b = -log((counts - dark) / (flat - dark)) - drift.
#pragma once

#include <cmath>

#include "kernels/common/operations/counted_rows.hpp"

namespace strata::internal {

/// The kinds of repair that Correct counts. Each is the index of a term of its Sums.
enum Repair {
  kFilled,      ///< the value is not finite, or flat <= dark: replaced by the mean of its neighbours
  kBlocked,     ///< counts <= dark: taken as opaque
  kUnlit,       ///< flat <= dark, and no neighbour is valid: taken as air
  kUnfillable,  ///< the value is not finite, and no neighbour is valid
  kRepairKinds
};

/// The illumination of one view. Its flat is interpolated between an earlier and a later one.
struct ViewLight {
  float later_share;  ///< the weight of the later flat, from 0 to 1
  float drift;        ///< the line integral that air would have in this view without this term
};

/// The input frames reach one row beyond the output at each end, where the detector has such a row. Repairs
/// therefore do not depend on how the rows are divided among ranks.
template <class Sample>
struct Correct {
  const Sample* frames;
  Extent frames_extent;
  const float* dark;        ///< one frame; null if the samples are line integrals already
  const float* open;        ///< one frame of flat - dark, for the earlier flat
  const float* later_open;  ///< the same for the later flat
  const ViewLight* lights;
  Index first_row;  ///< the row of `frames` that becomes the output's row 0
  float* output;
  CountedRows counted;
  const std::uint8_t* defects = nullptr;  ///< one frame, nonzero for the pixels that FillDefects will replace

  STRATA_PORTABLE Sums<kRepairKinds> operator()(ElementIndex element) const {
    Sums<kRepairKinds> repairs;
    const Index row = first_row + element.row;
    const Index pixel = frames_extent.offset(0, row, element.column);
    float value = line_integral(element.plane, pixel);
    if (defects != nullptr && defects[pixel] != 0) {
      value = 0;
    } else if (!std::isfinite(value)) {
      value = mean_of_neighbours(element.plane, row, element.column);
      const float count = counted.has(element) ? 1 : 0;
      if (std::isfinite(value)) {
        repairs.terms[kFilled] = count;
      } else if (dark != nullptr && open_at(element.plane, pixel) <= 0) {
        value = lights[element.plane].drift;
        repairs.terms[kUnlit] = count;
      } else {
        value = 0;
        repairs.terms[kUnfillable] = 1;  // counted in margin rows too, since filters would spread it
      }
    } else if (dark != nullptr && sample(element.plane, pixel) <= dark[pixel] && counted.has(element)) {
      repairs.terms[kBlocked] = 1;
    }
    output[element.offset] = value - lights[element.plane].drift;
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

  /// The mean of the finite line integrals in the 3 x 3 window around a pixel, or NaN if there are none.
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

/// Subtracts from the line integrals what changes in the beam's shape have added to them. That is a weighted
/// sum of a few coarse images, the beam's modes, which are interpolated bilinearly.
struct SubtractBeamModes {
  const float* modes;
  Extent modes_extent;
  const float* weights;  ///< as [view][mode]
  float first_row;       ///< of the frames, in the modes' pixels
  float first_column;
  float step;  ///< from one pixel of the frames to the next
  float* frames;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const auto place_of = [&](float first, Index index, Index count) {
      return clamped(first + step * static_cast<float>(index), 0.0F, static_cast<float>(count - 1));
    };
    const float row = place_of(first_row, element.row, modes_extent.rows);
    const float column = place_of(first_column, element.column, modes_extent.columns);
    const auto top = static_cast<Index>(row);
    const auto left = static_cast<Index>(column);
    const auto at = [&](Index r, Index c) {
      const Index pixel =
          modes_extent.offset(0, lesser(r, modes_extent.rows - 1), lesser(c, modes_extent.columns - 1));
      float sum = 0;
      for (Index mode = 0; mode < modes_extent.planes; ++mode)
        sum += weights[element.plane * modes_extent.planes + mode] *
               modes[mode * modes_extent.plane_size() + pixel];
      return sum;
    };
    const auto along = [&](Index r) {
      return mix(at(r, left), at(r, left + 1), column - static_cast<float>(left));
    };
    frames[element.offset] -= mix(along(top), along(top + 1), row - static_cast<float>(top));
  }
};

}  // namespace strata::internal
