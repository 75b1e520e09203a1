// Draws line plots as SVG text.
#pragma once

#include <span>
#include <string>

#include "geometry/poses.hpp"

namespace strata::internal {

/// How every plot begins.
inline constexpr const char* kPlotStart = R"(<svg xmlns="http://www.w3.org/2000/svg" width="650")";

/// The Fourier shell correlation and its threshold, over frequencies from 0 to 0.5. `title` must need no
/// escaping.
std::string correlation_plot(std::span<const double> frequency, std::span<const double> correlation,
                             std::span<const double> threshold, const std::string& title);

/// The residual after each iteration, by its logarithm.
std::string residual_plot(std::span<const double> residuals);

/// The shifts over the views' numbers, and below them the rolls and the angles if there are any.
std::string shifts_plot(std::span<const ViewPose> poses);

}  // namespace strata::internal
