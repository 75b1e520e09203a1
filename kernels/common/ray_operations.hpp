// The iterative solvers' pointwise steps on scans. Each is a formula for one ray, given its length and
// weight.
#pragma once

#include <cstdint>

#include "geometry/turn.hpp"
#include "kernels/common/ray_length.hpp"
#include "kernels/common/site.hpp"

namespace strata {

struct ViewRays {
  RayMap<float> map;
  RayBundle bundle;
};

/// The rays of a piece of a scan.
struct RayTable {
  /// Rays that pass through less of the grid than this, in voxels, get weight 0 and are not summed.
  static constexpr float kShortestRay = 0.05F;

  const ViewRays* views;
  Grid grid;
  Index first_row;
  const std::uint8_t* owned_rows;  ///< [view][row]: only these are summed
  Index owned_pitch;
  bool skips_unowned;
  float least_length;  ///< in voxels
  OffsetWeights offset;
};

struct WeighedRay {
  Site site;
  float length;  ///< A 1
  float weight;
  bool meets_grid;

  STRATA_PORTABLE double square(float value) const {
    const double counted = meets_grid ? value : 0;
    return counted * counted;
  }
};

template <class Formula>
struct OnRays {
  Formula formula;
  RayTable table;

  struct Row {
    using Result = decltype(std::declval<Formula>()(WeighedRay{}));

    Formula formula;
    ViewRays view;
    Box box;
    OffsetWeights offset;
    float row;
    float voxel;
    float least_length;
    bool owned;
    bool skipped;

    STRATA_PORTABLE Result operator()(Site site) const {
      if (skipped) return {};
      const auto column = static_cast<float>(static_cast<int>(site.column));
      const float length = ray_length(view.map(row, column), box);
      const bool meets_grid = length > RayTable::kShortestRay;
      const float weight = offset.in_use() ? offset(view.bundle.distance_from_axis(row, column)) : 1;
      Result sums =
          formula({site, greater(length, least_length) * voxel, meets_grid ? weight : 0, meets_grid});
      for (double& term : sums.terms) term = owned ? term : 0;
      return sums;
    }
  };

  STRATA_PORTABLE Row along_row(Index view, Index row) const {
    const bool owned = table.owned_rows[view * table.owned_pitch + row] != 0;
    return {formula,
            table.views[view],
            Box(table.grid, table.views[view].map.axis),
            table.offset,
            static_cast<float>(table.first_row + row),
            static_cast<float>(table.grid.voxel),
            table.least_length,
            owned,
            table.skips_unowned && !owned};
  }
};

/// The data term of least squares. The variance of b is 1 / counts, which is proportional to exp(b).
struct Measurements {
  const float* values;
  bool statistical;

  STRATA_PORTABLE float weight(const WeighedRay& ray) const {
    constexpr float kDensest = 7;
    return statistical ? ray.weight * std::exp(-clamped(values[ray.site.offset], 0.0F, kDensest))
                       : ray.weight;
  }
};

/// Sums b^2.
struct SumSquares {
  const float* values;

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    return {{ray.square(values[ray.site.offset])}};
  }
};

/// Writes w, or w (A 1): their back-projections bound the steps of SIRT, and of least squares.
struct FillRayWeights {
  float* output;
  Measurements measured;
  bool times_length;

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    output[ray.site.offset] = measured.weight(ray) * (times_length ? ray.length : 1);
    return {};
  }
};

/// The next three change A x in place, and sum (b - A x)^2. This one makes w (b - A x) / (A 1).
struct WeighResidual {
  float* projection;
  const float* measured;
  float lowest;  ///< of b

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    const float residual = greater(measured[ray.site.offset], lowest) - projection[ray.site.offset];
    projection[ray.site.offset] = ray.weight * residual * reciprocal(ray.length);
    return {{ray.square(residual)}};
  }
};

/// w (b - A x)
struct WeighMisfit {
  float* projection;
  Measurements measured;

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    const float residual = measured.values[ray.site.offset] - projection[ray.site.offset];
    projection[ray.site.offset] = measured.weight(ray) * residual;
    return {{ray.square(residual)}};
  }
};

/// w (max(b, 0) / (A x) - 1)
struct WeighRatio {
  float* projection;
  const float* measured;

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    // Noise on a ray through empty voxels has no bound on its ratio, and would swamp half precision.
    constexpr float kLargestRatio = 100;
    const float seen = measured[ray.site.offset];
    const float projected = projection[ray.site.offset];
    const float ratio = seen <= 0 ? 0 : seen < kLargestRatio * projected ? seen / projected : kLargestRatio;
    projection[ray.site.offset] = ray.weight * (ratio - 1);
    return {{ray.square(seen - projected)}};
  }
};

/// Sums w q^2 and w r q, for the step along a direction whose projection is q.
struct MeasureDirection {
  const float* projection;
  const float* residual;
  Measurements measured;

  STRATA_PORTABLE Sums<2> operator()(const WeighedRay& ray) const {
    const double q = projection[ray.site.offset];
    const double weighted = q * measured.weight(ray);
    return {{weighted * q, weighted * residual[ray.site.offset]}};
  }
};

/// r = from - step q, and then q = w r. Sums r^2.
struct AdvanceResidual {
  float* residual;
  float* projection;
  const float* from;
  Measurements measured;
  float step;

  STRATA_PORTABLE Sums<1> operator()(const WeighedRay& ray) const {
    const float advanced = from[ray.site.offset] - step * projection[ray.site.offset];
    residual[ray.site.offset] = advanced;
    projection[ray.site.offset] = measured.weight(ray) * advanced;
    return {{ray.square(advanced)}};
  }
};

/// Means over the object, whose rays count by max(b, 0): their sum, and those of w, of sqrt(w) b, and of the
/// noise of sqrt(w) b. Noise is read from second differences along a row, cut off at `ceiling` so that edges
/// count little.
struct SampleNoise {
  Measurements measured;
  Index columns;
  float ceiling;

  STRATA_PORTABLE Sums<4> operator()(const WeighedRay& ray) const {
    constexpr Index kApart = 2;  // the noise of adjacent pixels is correlated in real detectors
    if (ray.site.column < kApart || ray.site.column + kApart >= columns) return {};
    const float* at = measured.values + ray.site.offset;
    const double counts = ray.meets_grid ? greater(at[-kApart] + *at + at[kApart], 0.0F) : 0;
    const float weight = measured.weight({ray.site, ray.length, 1, true});
    const float noise = std::sqrt(weight / 6) * std::abs(at[-kApart] - 2 * *at + at[kApart]);
    return {{counts, counts * weight, counts * std::sqrt(weight) * *at, counts * lesser(noise, ceiling)}};
  }
};

}  // namespace strata
