// A volume in a file, read on any other grid.
#pragma once

#include <functional>
#include <span>

#include "geometry/geometry.hpp"

namespace strata {

struct StoredVolume {
  Grid grid;
  std::function<void(Range slices, std::span<float> values)> read;
  Index slices_per_read = 1;  ///< those that the file stores together
};

/// Interpolates linearly. The outermost voxels reach almost one voxel further, and beyond that all is 0.
class VolumeResampler {
 public:
  /// It keeps a reference to `source`.
  VolumeResampler(const StoredVolume& source, const Grid& grid);

  /// It is quickest in rising order.
  void read(Index slice, std::span<float> values);

 private:
  struct Taps {
    Index below = 0;
    Index above = 0;
    float low = 0;
    float high = 0;
  };

  static std::vector<Taps> taps_along(const Grid& from, const Grid& to, int axis);
  void add_slice(Index slice, float weight);

  const StoredVolume& source_;
  std::vector<Taps> x_, y_, z_;
  Range held_;
  std::vector<float> slices_;
  std::vector<float> blended_;
};

}  // namespace strata
