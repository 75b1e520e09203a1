// Keeps some views of a scan at a lower resolution, in a back end's memory.
//
// A coarse image has the same middle as the measured one. It is blurred by a cubic B-spline before it is
// sampled, since plain binning would move sharp edges by a few hundredths of a coarse pixel.
#pragma once

#include <functional>

#include "geometry/geometry.hpp"
#include "operators/array.hpp"

namespace strata::internal {

/// With fewer rows than this, an image shows no movement along its columns.
inline constexpr Index kFewestMovingRows = 6;

struct CoarseViews {
  std::vector<Index> numbers;  ///< of the views in the scan
  Detector measured;
  Index factor = 1;  ///< the side of a coarse pixel, in measured ones
  Buffer<float> images{};

  Extent extent() const;
  Index side() const { return greater(extent().rows, extent().columns); }

  /// The geometry of these images, given that of the whole measured scan.
  ScanGeometry geometry_from(const ScanGeometry& scan) const;
};

/// The number of coarse pixels that stand for `count` measured ones.
Index coarse_count(double count, Index factor);

/// Fills an array with the line integrals of some whole views.
using LoadViews = std::function<void(Range views, Array& line_integrals)>;

/// Loads `views` in pieces of about `piece_bytes`.
CoarseViews load_coarse_views(Backend& backend, const LoadViews& load, Range views, Detector measured,
                              Index factor, Index piece_bytes);

/// The same views with pixels twice as wide.
CoarseViews halved(Backend& backend, const CoarseViews& views);

/// Every view of a scan at a low resolution, in host memory.
struct SmallViews {
  Detector measured;
  Index factor = 1;
  Extent extent;
  std::vector<float> values;

  const float* of(Index view) const { return &values[view * extent.plane_size()]; }
  CoarseViews on(Backend& backend, std::vector<Index> numbers) const;
};

}  // namespace strata::internal
