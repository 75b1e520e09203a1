// Estimates how much of the scan a slab needs and how much work its projections take, from a sample of the
// views and the voxels.
#pragma once

#include <vector>

#include "geometry/view_maps.hpp"

namespace strata::internal {

class Workload {
 public:
  Workload(const ScanGeometry& geometry, const Grid& grid);

  struct Visibility {
    Range rows;                 ///< the slab's shadow in the sampled views
    double share_of_views = 0;  ///< the fraction of the views in which the slab projects onto the detector
  };

  Visibility visibility(Range slab) const;

  /// The number of samples that the projectors interpolate over all views. Each is weighted by its cost,
  /// relative to a sample on a ray that is perpendicular to z.
  struct Samples {
    double forward = 0;
    double back = 0;
  };

  Samples samples(Range slab) const;

  Index views() const { return views_; }

  /// Whether the detector's height differs between the first and the last view, as on a helix.
  bool climbs() const { return climbs_; }

 private:
  Samples in_slice(double z) const;

  Beam beam_;
  Detector detector_;
  Grid grid_;
  Index views_;
  std::vector<View> sampled_;
  std::vector<PixelMap<double>> maps_;
  std::vector<Samples> below_;  ///< entry z is the sum over all slices below z
  bool climbs_ = false;
};

}  // namespace strata::internal
