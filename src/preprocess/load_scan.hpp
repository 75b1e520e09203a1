// Reads a rank's views and rows, and turns them into line integrals on the back end.
#pragma once

#include <array>
#include <span>

#include "io/checksum.hpp"
#include "io/scan_file.hpp"
#include "operators/array.hpp"

namespace strata {

enum class Values { counts, transmission, line_integrals };
inline constexpr std::array kValuesNames{"counts", "transmission", "line-integrals"};

inline const char* name_of(Values values) { return kValuesNames.at(static_cast<std::size_t>(values)); }

/// What the samples of `scan` are, given what the user said, if anything.
Values resolve_values(const ScanFile& scan, std::optional<Values> stated, Remarks& remarks);

struct ScanSelection {
  std::span<const Range> views;
  Range rows;  ///< after sampling
  Sampling sampling;
  const std::uint8_t* owned_rows;  ///< in compute memory; only repairs in these are counted
  Index spare_bytes;               ///< for buffers
};

using RepairCounts = std::array<Index, kRepairKinds>;

/// Throws an InputError for non-finite pixels that are not isolated.
RepairCounts load_scan(const ScanFile& scan, Values values, const ScanSelection& selection, Backend& backend,
                       Array& line_integrals);

/// Part number `part` of `parts` of some rows of all frames.
struct ScanShare {
  Range rows;
  Index parts;
  Index part;
  Index spare_bytes;  ///< the same for all parts
};

/// Of the samples that `rows` are made from, as they are in the file. The parts' checksums add up to the
/// whole's.
Checksum checksum_of_scan(const ScanFile& scan, ScanShare share);

}  // namespace strata
