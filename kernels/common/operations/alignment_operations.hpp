// The pointwise parts of projection matching (src/align), which compares measured views with the projections
// of a volume, and finds the small movements that would make the two agree.
//
// To first order, each unknown of a view changes the residual by a sum of a few basis images, each times a
// polynomial in the pixel's position. A shift gives the projection's slope, a roll gives its slopes times the
// distance from the middle, and a background gives a polynomial alone. CombineImages forms such a sum, and
// SumDownColumns with SumAcrossColumns is its transpose.
#pragma once

#include <cmath>

#include "geometry/detector_map.hpp"
#include "kernels/common/operations/element_index.hpp"

namespace strata::internal {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is host-only

/// The cubic B-spline, a bell curve with a standard deviation of 0.58 that is 0 from a distance of 2 on.
/// Sampling an image with it blurs the image equally at every fraction of a pixel, and so moves no feature.
STRATA_PORTABLE float cubic_spline(float distance) {
  const float outer = greater(2 - std::abs(distance), 0.0F);
  const float inner = greater(1 - std::abs(distance), 0.0F);
  return (outer * outer * outer - 4 * inner * inner * inner) * (1.0F / 6);
}

/// Blurs images along one axis and keeps every `factor`th sample. Edges are repeated. It runs over the
/// result.
struct Decimate {
  const float* from;
  Extent from_extent;
  float* to;
  const float* weights;
  int taps;
  int first;  ///< the sample that the first tap of the first output reads
  int factor;
  bool along_rows;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const float* line = from + from_extent.offset(element.plane, along_rows ? element.row : 0,
                                                  along_rows ? 0 : element.column);
    const Index stride = along_rows ? 1 : from_extent.columns;
    const auto last = static_cast<int>(along_rows ? from_extent.columns : from_extent.rows) - 1;
    const int start = first + factor * static_cast<int>(along_rows ? element.column : element.row);
    float sum = 0;
    for (int tap = 0; tap < taps; ++tap) sum += weights[tap] * line[clamped(start + tap, 0, last) * stride];
    to[element.offset] = sum;
  }
};

/// Samples measured views at the pixels of another detector. The mask is 1 well inside the measured images,
/// and fades to 0 at their edges, where the blur lacks some of its pixels. It runs over the result.
struct WarpViews {
  const float* images;
  Extent extent;
  const DetectorMap<float>* maps;
  float half_width;  ///< from the middle of an image to its edge, in its pixels
  float half_height;
  float* values;
  float* mask;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Hit<float> at = maps[element.plane](static_cast<float>(static_cast<int>(element.row)),
                                              static_cast<float>(static_cast<int>(element.column)));
    const auto columns = static_cast<int>(extent.columns);
    const auto rows = static_cast<int>(extent.rows);
    const float x = clamped(at.column, 0.0F, static_cast<float>(columns - 1));
    const float y = clamped(at.row, 0.0F, static_cast<float>(rows - 1));
    const int left = static_cast<int>(x) - 1;
    const int top = static_cast<int>(y) - 1;
    const float* image = images + element.plane * extent.plane_size();
    float across[4];
    for (int i = 0; i < 4; ++i) across[i] = cubic_spline(x - static_cast<float>(left + i));
    const auto along = [&](int row) {
      const int line = clamped(row, 0, rows - 1) * columns;
      const auto tap = [&](int i) { return across[i] * image[line + clamped(left + i, 0, columns - 1)]; };
      return cubic_spline(y - static_cast<float>(row)) * (tap(0) + tap(1) + tap(2) + tap(3));
    };
    const auto fade = [](float from_edge) {
      const float t = clamped((from_edge - 0.5F) * 0.5F, 0.0F, 1.0F);
      return t * t * (3 - 2 * t);
    };
    values[element.offset] = along(top) + along(top + 1) + along(top + 2) + along(top + 3);
    mask[element.offset] = fade(half_width - std::abs(at.column - static_cast<float>(columns - 1) / 2)) *
                           fade(half_height - std::abs(at.row - static_cast<float>(rows - 1) / 2));
  }
};

/// The basis images of a view. The first three are 1 and the projection's slopes along the rows and along the
/// columns. The others are the projection's derivatives by unknowns that move the source, such as the angle.
enum BasisImage : int { kOnes, kSlopeAcross, kSlopeDown, kFirstDerivative };
inline constexpr int kDerivativeImages = 3;
inline constexpr int kBasisImages = kFirstDerivative + kDerivativeImages;
inline constexpr int kPowers = 4;

/// terms[image][b][a] belongs to that basis image times u^a v^b. The coordinates u and v run from -1 to 1
/// along the rows and along the columns.
struct BasisTerms {
  static constexpr int kCount = kBasisImages * kPowers * kPowers;
  float terms[kBasisImages][kPowers][kPowers] = {};
};

struct BasisImages {
  const float* projection;
  const float* derivatives[kDerivativeImages];  ///< one that is not in use may be any array of this size
  Extent extent;

  /// u or v, at `place` among `count` pixels.
  STRATA_PORTABLE static float coordinate(Index place, Index count) {
    return static_cast<float>(static_cast<int>(2 * place + 1 - count)) / static_cast<float>(count);
  }

  /// The slope at `place` among `count` samples, by central differences of the fourth order. Those of the
  /// second understate the slopes of edges, and a fit would creep along its least certain directions. It is 0
  /// in the two samples at either end.
  STRATA_PORTABLE static float slope(const float* sample, Index stride, Index place, Index count) {
    if (place < 2 || place + 2 >= count) return 0;
    return (8 * (sample[stride] - sample[-stride]) - (sample[2 * stride] - sample[-2 * stride])) *
           (1.0F / 12);
  }

  STRATA_PORTABLE void values_at(Index offset, Index row, Index column, float* values) const {
    values[kOnes] = 1;
    values[kSlopeAcross] = slope(projection + offset, 1, column, extent.columns);
    values[kSlopeDown] = slope(projection + offset, extent.columns, row, extent.rows);
    for (int i = 0; i < kDerivativeImages; ++i) values[kFirstDerivative + i] = derivatives[i][offset];
  }
};

/// Computes output = mask (measured_share (measured - projection) + the sum of each view's terms).
struct CombineImages {
  BasisImages images;
  const BasisTerms* views;
  const float* measured;
  float measured_share;
  const float* mask;
  float* output;

  struct Row {
    const CombineImages& job;
    float cubics[kBasisImages][kPowers];  ///< in u

    STRATA_PORTABLE void operator()(ElementIndex element) const {
      const float u = BasisImages::coordinate(element.column, job.images.extent.columns);
      float values[kBasisImages];
      job.images.values_at(element.offset, element.row, element.column, values);
      float sum = job.measured_share * (job.measured[element.offset] - job.images.projection[element.offset]);
      for (int image = 0; image < kBasisImages; ++image) {
        const float* cubic = cubics[image];
        sum += values[image] * (cubic[0] + u * (cubic[1] + u * (cubic[2] + u * cubic[3])));
      }
      job.output[element.offset] = job.mask[element.offset] * sum;
    }
  };

  STRATA_PORTABLE Row along_row(Index view, Index row) const {
    const float v = BasisImages::coordinate(row, images.extent.rows);
    Row result{*this, {}};
    for (int image = 0; image < kBasisImages; ++image) {
      const auto& terms = views[view].terms[image];
      for (int a = 0; a < kPowers; ++a)
        result.cubics[image][a] = terms[0][a] + v * (terms[1][a] + v * (terms[2][a] + v * terms[3][a]));
    }
    return result;
  }
};

/// Multiplies `filtered` by the mask, and returns the sum of its old values times `residual`.
struct MaskFiltered {
  float* filtered;
  const float* mask;
  const float* residual;

  STRATA_PORTABLE Sums<1> operator()(ElementIndex element) const {
    const float value = filtered[element.offset];
    filtered[element.offset] = value * mask[element.offset];
    return {{value * residual[element.offset]}};
  }
};

/// Sums weights * image * v^b down each column, for every basis image and power b. It runs over (view, 1,
/// column), and `sums` is [view][image][b][column].
struct SumDownColumns {
  BasisImages images;
  const float* weights;
  float* sums;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const Extent extent = images.extent;
    float own[kBasisImages][kPowers] = {};
    for (Index row = 0; row < extent.rows; ++row) {
      const Index offset = extent.offset(element.plane, row, element.column);
      const float v = BasisImages::coordinate(row, extent.rows);
      const float weight = weights[offset];
      const float powers[kPowers] = {weight, weight * v, weight * v * v, weight * v * v * v};
      float values[kBasisImages];
      images.values_at(offset, row, element.column, values);
      for (int image = 0; image < kBasisImages; ++image) {
        for (int b = 0; b < kPowers; ++b) own[image][b] += values[image] * powers[b];
      }
    }
    float* first = sums + element.plane * kBasisImages * kPowers * extent.columns + element.column;
    for (int image = 0; image < kBasisImages; ++image) {
      for (int b = 0; b < kPowers; ++b) first[(image * kPowers + b) * extent.columns] = own[image][b];
    }
  }
};

/// Completes SumDownColumns, by summing its results times u^a along the rows. It runs over (view, image, b).
struct SumAcrossColumns {
  const float* sums;
  Index columns;
  BasisTerms* views;

  STRATA_PORTABLE void operator()(ElementIndex element) const {
    const float* line = sums + element.offset * columns;
    float own[kPowers] = {};
    for (Index column = 0; column < columns; ++column) {
      const float u = BasisImages::coordinate(column, columns);
      const float powers[kPowers] = {1, u, u * u, u * u * u};
      for (int a = 0; a < kPowers; ++a) own[a] += line[column] * powers[a];
    }
    for (int a = 0; a < kPowers; ++a) views[element.plane].terms[element.row][element.column][a] = own[a];
  }
};

// NOLINTEND(modernize-avoid-c-arrays)

/// Returns the sums of |D x|, |D x|^2 and x^2 over a volume, where D is the gradient by forward differences.
/// A difference to a voxel of weight 0 counts as 0.
struct MeasureVolume {
  const float* volume;
  const float* weights;
  Extent extent;

  STRATA_PORTABLE Sums<3> operator()(ElementIndex element) const {
    const float value = volume[element.offset];
    const auto squared_step = [&](bool has_next, Index stride) {
      const Index next = element.offset + (has_next ? stride : 0);
      const float step = weights[element.offset] > 0 && weights[next] > 0 ? volume[next] - value : 0;
      return double{step} * step;
    };
    const double squared = squared_step(element.column + 1 < extent.columns, 1) +
                           squared_step(element.row + 1 < extent.rows, extent.columns) +
                           squared_step(element.plane + 1 < extent.planes, extent.plane_size());
    return {{std::sqrt(squared), squared, double{value} * value}};
  }
};

}  // namespace strata::internal
