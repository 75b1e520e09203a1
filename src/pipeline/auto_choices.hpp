// The choices of the option `auto` that are not measured corrections: alignment, calibration, ring removal
// and the method. Each runs on rank 0 within Choices::decide(), and leaves alone what the user has given.
// docs/automatic.md gives the rules.
#pragma once

#include "calibrate/find_axis.hpp"
#include "pipeline/choices.hpp"
#include "pipeline/sinogram_sample.hpp"

namespace strata::internal {

/// `request` with the corrections that its options for their details ask for.
Config with_implied_corrections(Config request);

/// Returns the views' jitter in pixels, or 0.
double choose_alignment(const ScanSampler& sampler, const Setup& setup, const Config& settings,
                        Choices& choices);

/// `stated` is the user's geometry, and `axis` is what a search for the axis gave, if there was one.
void choose_calibration(const std::optional<FoundAxis>& axis, const GeometryConfig& stated,
                        const Setup& setup, const Config& settings, Choices& choices);

void choose_rings(const SinogramSample& sample, const Setup& setup, Choices& choices);

void choose_algorithm(const SinogramSample& sample, const Setup& setup, const Config& settings,
                      Choices& choices);

}  // namespace strata::internal
