// Makes the map of a detector's defects, from the user's image or from the scan itself.
#pragma once

#include <functional>

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

/// One frame, which is nonzero for the defects.
using DefectMarks = std::vector<std::uint8_t>;

/// A pixel's distance from the image of the rotation axis, in pixels.
using AxisDistance = std::function<double(Index row, Index column)>;

/// Finds clusters of up to 8 pixels across that stand out from their surround, in the flat or in nearly all
/// of a few views. The object may do so too, so a pixel that is faint or near the axis must also be stuck.
DefectMarks find_defects(const ScanSampler& sampler, const Corrections& corrections,
                         const AxisDistance& from_axis);

/// The picked pixels of an image that is 0 for the good ones. Throws an InputError if most are not.
DefectMarks read_defects(const Frames& image, const FrameSelection& pick);

/// Null if nothing is marked. Throws an InputError if a patch is too wide to be filled.
std::shared_ptr<const DefectMap> defect_map_of(DefectMarks marks, Index columns);

}  // namespace strata::internal
