// Sets the filter of spots from a few runs of consecutive views. A spot is in one view only, whereas a small
// detail of the object is in the neighbouring views too. The threshold lies above the noise, and above the
// details that would otherwise be taken for spots.
#pragma once

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

struct FoundSpots {
  SpotFilter filter;
  double share = 0;       ///< of the sampled pixels that are in spots
  bool is_clear = false;  ///< whether some spots are far above the threshold
};

/// `movement` is how many columns a detail may move from one view to the next, and `jitter` how many pixels
/// more it may move any way. `radius` is that of the widest surround, if the user chose it.
FoundSpots find_spots(const ScanSampler& sampler, const Corrections& corrections, double movement,
                      double jitter, std::optional<Index> radius);

}  // namespace strata::internal
