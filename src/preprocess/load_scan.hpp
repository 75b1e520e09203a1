// Reads a rank's views and rows, and turns them into line integrals on the back end.
#pragma once

#include "preprocess/correct_frames.hpp"

namespace strata {

/// What the samples of `scan` are, given what the user said, if anything.
Values resolve_values(const Scan& scan, std::optional<Values> stated, Remarks& remarks);

/// The memory that a plan must leave for load_scan(), which may read rows of all views, or many rows of one.
Index loading_bytes(const Corrections& corrections, Extent file, Index sampled_columns);

/// Throws an InputError for non-finite pixels that are not isolated.
RepairCounts load_scan(const Scan& scan, const Corrections& corrections, const ScanSelection& selection,
                       Backend& backend, Array& line_integrals);

/// All of a small scan, on the host.
std::vector<float> load_whole_scan(const Scan& scan, const Corrections& corrections, Sampling sampling,
                                   Backend& backend, Index spare_bytes = Index{1} << 28);

/// For these views of the scan, the mean line integral of the pixels `air`.
std::vector<float> measure_drift(const Scan& scan, Values values, const Pick& air, Backend& backend);

}  // namespace strata
