// Finds columns at the detector's edge that see only air in every view, and measures the beam's drift there.
#pragma once

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

struct AirColumns {
  Range columns;
  double level = 0;  ///< their mean line integral, over the object's contrast
  double drift = 0;  ///< its deviation from view to view beyond the noise, likewise
};

/// Air is a margin that is level, and no darker than any other part of `rows`. Of two, the wider is taken.
std::optional<AirColumns> find_air(const Scan& scan, Values values, Range rows);

}  // namespace strata::internal
