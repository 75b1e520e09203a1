// Measures in a few sinograms what decides the removal of rings and the choice of a method.
#pragma once

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

struct SinogramQuality {
  double noise = 0;         ///< of a line integral through the object
  double contrast = 0;      ///< the range of the line integrals
  double object_width = 0;  ///< in columns
  /// For the first and the last column, the usual line integral there over the contrast.
  std::array<double, 2> edges{};
  bool is_positive = false;  ///< whether no line integral is further below 0 than the noise explains
};

SinogramQuality quality_of(const CorrectedViews& sinograms);

/// What a ring filter has taken out of some sinograms.
struct RemovedStripes {
  /// The root mean square of its part that changes from column to column, which is what shows in a slice.
  double size = 0;
  /// The share of it that is there in nearly every part of the scan, as the object's details seldom are.
  double steady_share = 0;
};

/// Details of the object near the `axis`, a column, may be as steady as stripes, so they are left out.
RemovedStripes removed_stripes(const CorrectedViews& before, const CorrectedViews& after, double axis);

}  // namespace strata::internal
