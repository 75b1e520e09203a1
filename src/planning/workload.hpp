// How much of the scan and of the work belongs to some slices, estimated from a sample of views and voxels.
#pragma once

#include <vector>

#include "geometry/view_maps.hpp"

namespace strata {

class Workload {
 public:
  Workload(const ScanGeometry& geometry, const Grid& grid);

  struct Sight {
    Range rows;
    double share_of_views = 0;
  };

  Sight sight(Range slab) const;

  /// What the projectors interpolate over all views, counted in samples of a level ray.
  struct Samples {
    double forward = 0;
    double back = 0;
  };

  Samples samples(Range slab) const;

  /// Whether views see different heights, as on a helix.
  bool climbs() const { return climbs_; }

 private:
  Samples in_slice(double z) const;

  Beam beam_;
  Detector detector_;
  Grid grid_;
  Index views_;
  std::vector<View> sampled_;
  std::vector<PixelMap<double>> maps_;
  std::vector<Samples> below_;  ///< in all slices below each
  bool climbs_ = false;
};

}  // namespace strata
