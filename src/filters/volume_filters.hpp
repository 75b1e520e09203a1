// Runs a volume through filters. See docs/filters.md.
#pragma once

#include <optional>

#include "filters/convolve.hpp"
#include "filters/rotate.hpp"
#include "filters/slabs.hpp"

namespace strata {

/// In the order in which they are applied.
struct VolumeFilters {
  std::optional<Rotation> rotation;
  std::vector<AxisKernel> kernels;
  std::optional<double> cutoff;        ///< cycles a voxel
  std::optional<double> phase_length;  ///< voxels
  Extent bin{1, 1, 1};
};

/// Where results go. Each slice goes to one rank.
struct SliceSink {
  /// Of slices in compute memory, in the order of the back end's queue.
  std::function<void(Index first, const StridedArray& slices)> take;
  /// The whole result, if it is in compute memory, so that slices may be made there.
  float* resident = nullptr;
  bool is_source = false;  ///< whether `resident` is also what is read
};

/// Both are collective. They are done with a slice of `source` before they give that of the result.
void apply_filters(const Team& team, const VolumeFilters& filters, Slices source, const SliceSink& sink);
/// Of interleaved pairs. The inverse is normalised.
void transform_volume(const Team& team, LineFft::Direction direction, Slices pairs, const SliceSink& sink);

}  // namespace strata
