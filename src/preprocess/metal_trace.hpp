// Takes metal out of a scan, by interpolating along each detector row across the pixels that see it. The
// streaks that its hardened and starved rays would make then never arise. The metal is put back into the
// finished volume.
#pragma once

#include <span>

#include "operators/array.hpp"

namespace strata::internal {

struct Metal {
  Grid grid;
  std::vector<MetalVoxel> voxels;  ///< in the order of their slices

  std::span<const MetalVoxel> within(Range slices) const;
};

/// `scan` holds the `rows` of `views`, one range after another, of a scan with this geometry.
void remove_metal(const Metal& metal, const ScanGeometry& geometry, std::span<const Range> views, Range rows,
                  Index spare_bytes, Backend& backend, Array& scan);

/// Writes the metal into dense `slices` of its grid, with no more than the attenuation `highest`.
void restore_metal(const Metal& metal, Range slices, float highest, std::span<float> values);

}  // namespace strata::internal
