// Detectors and grids that are derived from the user's: coarser, wider or padded.
#pragma once

#include "geometry/geometry.hpp"

namespace strata {

/// A pixel is the mean of this many of the file's; those left over at the ends are dropped. The file's first
/// column goes to `first_column`, and columns beyond the file's are 0.
struct Sampling {
  Index rows = 1;
  Index columns = 1;
  Index first_column = 0;
};

/// The same rays on a detector of this size.
ScanGeometry resampled(ScanGeometry geometry, Sampling sampling, Detector detector);

/// The same rays on a part of the detector.
ScanGeometry cropped(ScanGeometry geometry, Range rows, Range columns);

/// Only these slices of it, where they were.
Grid sliced(const Grid& grid, Range slices);

/// The slice of `outer` that is the first of `inner`.
Index first_slice_in(const Grid& outer, const Grid& inner);

/// `part` with the other slices of `whole` that its rays cross.
Grid with_crossed_slices(const Grid& part, const Grid& whole, const ScanGeometry& geometry);

/// With voxels twice as wide. Its slices begin where the grid's do, as binned rows do.
Grid coarsened(const Grid& grid);

/// A side that is shorter than `factor` becomes one voxel.
inline Extent bin_factors(Extent volume, Index factor) {
  return {lesser(factor, volume.planes), lesser(factor, volume.rows), lesser(factor, volume.columns)};
}

/// Voxels left over at the far faces are dropped.
inline Extent binned(Extent volume, Extent factors) {
  return {volume.planes / factors.planes, volume.rows / factors.rows, volume.columns / factors.columns};
}

Grid binned(const Grid& grid, Extent factors);

/// With `margin` more voxels on each side, but none along z that no ray through `grid` can reach.
Grid padded(const Grid& grid, const ScanGeometry& geometry, Index margin);

}  // namespace strata
