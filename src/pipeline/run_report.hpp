// Writes the report of a finished reconstruction. The pictures of the corrections are made on rank 0, from
// one view and from the rows of one slice.
#pragma once

#include "output/volume_file.hpp"
#include "pipeline/scan_to_volume.hpp"

namespace strata::internal {

/// Collective. The volume is safe by now, so a failure is only a warning.
void write_report(const ScanToVolume& job, VolumeFile& file, const std::vector<double>& residuals);

}  // namespace strata::internal
