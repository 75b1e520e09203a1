// A volume as TIFF, MRC or Zarr. Their headers and integers depend on all of its values, so the floats first
// go to a temporary file, and are converted at the end.
#pragma once

#include "app/shared_output.hpp"
#include "io/volume_formats.hpp"

namespace strata {

class VolumeExport {
 public:
  /// For each voxel, on one rank.
  void observe(std::span<const float> values);

  /// Collective. `facts` need no statistics.
  void write(Session& session, const Options& options, VolumeFacts facts, SharedOutput& floats) const;

 private:
  struct Totals {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    double sum = 0;
    double sum_of_squares = 0;
  };

  void include(const Totals& more);

  Totals totals_;
};

}  // namespace strata
