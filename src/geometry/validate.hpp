// Refuses geometry that no projector can compute. Each function throws an InputError.
#pragma once

#include "geometry/geometry.hpp"

namespace strata {

/// The widest image that a layered CUDA array holds. It binds both back ends, so that a job runs on either.
inline constexpr Index kMaxSide = 32768;
inline constexpr Index kMaxViews = 1'000'000;

void validate_scan_extent(Extent scan);
void validate(const ScanGeometry& geometry);
void validate(const Grid& grid);

/// For a pair that are each valid alone.
void validate(const ScanGeometry& geometry, const Grid& grid);

}  // namespace strata
