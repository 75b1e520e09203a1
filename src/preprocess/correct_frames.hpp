// The corrections that take one frame at a time: all but rings.
#pragma once

#include <array>
#include <span>

#include "operators/array.hpp"
#include "preprocess/corrections.hpp"

namespace strata {

struct ScanSelection {
  std::span<const Range> views;
  Range rows;  ///< after sampling
  Sampling sampling;
  std::span<const std::uint8_t> owned_rows;  ///< [view][row]; only repairs in these are counted
  Index spare_bytes;                         ///< for buffers
};

inline constexpr std::size_t kZingers = kRepairKinds;
using RepairCounts = std::array<Index, kRepairKinds + 1>;

inline void add(RepairCounts& sum, const RepairCounts& more) {
  for (std::size_t kind = 0; kind < sum.size(); ++kind) sum.at(kind) += more.at(kind);
}

/// The rows beyond its own that a row of the file needs.
Index rows_reached(const Corrections& corrections);

/// Beyond what any plan has to spare.
Index frame_correction_bytes(const Corrections& corrections, Extent file);

RepairCounts correct_frames(const Scan& scan, const Corrections& corrections, const ScanSelection& selection,
                            Backend& backend, Array& line_integrals);

}  // namespace strata
