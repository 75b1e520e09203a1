// Reads a scan's frames and applies the corrections that need only one frame at a time, which is all but ring
// removal. In order, they are the conversion to line integrals with the repair of bad pixels, dynamic flats,
// the filling of defects, zinger removal, phase retrieval, the beam-hardening polynomial, and binning.
#pragma once

#include <array>
#include <span>

#include "operators/array.hpp"
#include "preprocess/corrections.hpp"

namespace strata::internal {

/// The views and rows of a scan that one rank loads.
struct ScanSelection {
  std::span<const Range> views;
  Range rows;  ///< numbered on the detector after `sampling`
  Sampling sampling;
  /// Flags, as [view][row], for the rows whose repairs this rank counts. If it is empty, none are counted.
  std::span<const std::uint8_t> owned_rows;
  Index spare_bytes;  ///< memory that may be used for buffers
};

/// RepairCounts holds the number of pixels for each kind of Repair, and then at this index that of zingers.
inline constexpr std::size_t kZingers = kRepairKinds;
using RepairCounts = std::array<Index, kRepairKinds + 1>;

inline void add(RepairCounts& sum, const RepairCounts& more) {
  for (std::size_t kind = 0; kind < sum.size(); ++kind) sum.at(kind) += more.at(kind);
}

/// How many rows on either side of a row of the file are needed to correct it.
Index rows_reached(const Corrections& corrections);

/// The memory that a plan must leave for correct_frames(), beyond what any plan has to spare.
Index frame_correction_bytes(const Corrections& corrections, Extent file);

RepairCounts correct_frames(const Scan& scan, const Corrections& corrections, const ScanSelection& selection,
                            Backend& backend, Array& line_integrals);

}  // namespace strata::internal
