// Takes each view's shift out of its line integrals, so that the views fit a geometry without shifts and keep
// its fast kernels. It comes after every other correction, since stripes and bad pixels belong to the
// detector and do not move with the sample.
#pragma once

#include <functional>

#include "preprocess/correct_frames.hpp"

namespace strata::internal {

/// Loads a selection of the views as they were taken.
using LoadUnshifted = std::function<RepairCounts(const ScanSelection&, Array&)>;

/// The least memory that load_shifted() needs for itself, if it loads `views` at once.
Index least_shifting_bytes(Index views, Index columns);

/// Fills `output` with the selection, each view moved by minus its shift. `file` is the extent before the
/// selection's sampling. Pixels that come from beyond the detector repeat its edge. With `needs_all_views`,
/// `load` is asked for bands of rows, and otherwise for runs of views.
RepairCounts load_shifted(const LoadUnshifted& load, bool needs_all_views, std::span<const ViewPose> shifts,
                          Extent file, const ScanSelection& selection, Backend& backend, Array& output);

}  // namespace strata::internal
