// Fourier shell correlation of two volumes of one size. See docs/filters.md.
#pragma once

#include <optional>

#include "filters/slabs.hpp"
#include "filters/slice_source.hpp"

namespace strata {

struct CorrelationCurve {
  std::vector<double> frequency;  ///< cycles a voxel
  std::vector<double> correlation;
  std::vector<double> threshold;
  /// The period, in voxels, at which the correlation first falls below the threshold.
  std::optional<double> resolution;
};

/// Collective, and the same on every rank.
CorrelationCurve correlate_shells(const Team& team, Slices first, Slices second);

}  // namespace strata
