// Fits each view a flat of its own, for a beam whose shape changes.
//
// The modes are the principal components of the flats' logarithms, without their means. A view's weights are
// those that leave it most uniform. They minimise a robust sum of the differences between its pixels, in
// which the large ones that the object makes count for little.
#pragma once

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

/// The modes of a scan's flats, without any weights. Without a `count`, they are those that stand out from
/// the noise, which may be none. Throws an InputError if there are too few flats.
BeamModes find_beam_modes(const Scan& scan, std::optional<Index> count);

/// Fills in the weights of `views`. `modes.weights` must have room for all views.
void fit_beam_weights(const ScanSampler& sampler, Range views, BeamModes& modes);

/// What the modes add on average to the line integrals of an area of a view.
double mean_of_modes(const BeamModes& modes, Index view, Range rows, Range columns);

}  // namespace strata::internal
