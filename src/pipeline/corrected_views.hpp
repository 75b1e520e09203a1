// Reads some views and rows of a scan into host memory, as corrected line integrals.
#pragma once

#include "pipeline/scan_input.hpp"

namespace strata::internal {

/// The part of a scan to read. `views` are counted among those in use. `binning` comes on top of the setup's
/// own, and `rows` are counted after both.
struct ScanPart {
  Range views;
  Range rows;
  Sampling binning{};
};

/// It takes the part's size on the host and again on the back end, and `spare_bytes` more for buffers.
CorrectedViews read_corrected(const ScanInput& input, const Corrections& corrections, ScanPart part,
                              Backend& backend, Index spare_bytes);

}  // namespace strata::internal
