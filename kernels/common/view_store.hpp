// Views that stay in the form that the back-projector reads.
#pragma once

#include <vector>

#include "geometry/view_maps.hpp"

namespace strata {

/// The map of a view that is not there: no voxel falls on the detector.
inline constexpr PixelMap<float> kAbsentView{{0, 0, 0, -2}, {}, {0, 0, 0, 1}, 0};

/// Both calls are in the back end's queue, and their arrays are dense and in compute memory.
class ViewStore {
 public:
  ViewStore() = default;
  ViewStore(const ViewStore&) = delete;
  ViewStore& operator=(const ViewStore&) = delete;
  virtual ~ViewStore() = default;

  virtual void put(Range views, const float* values) = 0;
  /// volume += A^T views, with one map for each view. The volume's first plane is z = `first_plane` to the
  /// maps.
  virtual void back(const std::vector<PixelMap<float>>& maps, Index first_plane, Extent extent,
                    float* volume) = 0;
};

}  // namespace strata
