// A plot of a Fourier shell correlation.
#pragma once

#include <span>
#include <string>

namespace strata {

/// As SVG. Frequencies are in cycles a voxel. `title` must be the program's own text, free of markup.
std::string correlation_plot(std::span<const double> frequency, std::span<const double> correlation,
                             std::span<const double> threshold, const std::string& title);

}  // namespace strata
