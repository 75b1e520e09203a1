// Telling whether a scan is the one that a checkpoint was made from.
#pragma once

#include "formats/scan.hpp"
#include "io/checksum.hpp"

namespace strata {

/// Part number `part` of `parts` of some rows of all frames.
struct ScanShare {
  Range rows;
  Index parts;
  Index part;
  Index spare_bytes;  ///< the same for all parts
};

/// Of the samples as they are in the file. The parts' checksums add up to the whole's.
Checksum checksum_of_scan(const Scan& scan, const ScanShare& share);

}  // namespace strata
