#pragma once

#include <filesystem>

#include "geometry/phantom.hpp"

namespace strata {

/// One ellipsoid a line: attenuation, centre, semi-axes, and up to three Euler angles.
std::vector<Ellipsoid> read_phantom(const std::filesystem::path& path);

}  // namespace strata
