// The weights that make filtered back-projection invert a scan about z. See docs/methods.md.
#pragma once

#include "geometry/geometry_spec.hpp"
#include "geometry/sampling.hpp"
#include "kernels/common/filter_operations.hpp"

namespace strata {

struct FbpWeights {
  /// An offset detector is widened to be as long on both sides of the axis, since filtered rows reach past
  /// it.
  ScanGeometry geometry;
  Range measured_columns;
  std::vector<FilterView> views;
  Redundancy redundancy;
};

/// An InputError for an orbit that it cannot invert. `least_offset` is the share of the detector's width from
/// which an axis counts as offset.
FbpWeights fbp_weights(const ScanGeometry& geometry, const Grid& grid, double least_offset, Remarks& remarks);

}  // namespace strata
