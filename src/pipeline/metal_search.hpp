// Finds the metal in a scan, by a first reconstruction of the whole grid on all ranks.
#pragma once

#include "pipeline/scan_input.hpp"

namespace strata::internal {

struct FoundMetal {
  std::shared_ptr<const Metal> metal;  ///< null if there is none
  double threshold = 0;                ///< the attenuation above which a voxel is metal
};

/// Collective. The threshold is that of the input's settings, which may be "auto". It logs what it finds.
FoundMetal find_metal(Session& session, const ScanInput& input);

}  // namespace strata::internal
