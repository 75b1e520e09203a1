// The pages of TIFF files as one stack.
#pragma once

#include <filesystem>

#include "formats/frames.hpp"

namespace strata {

/// If the first file has one page, all are taken to, and each is checked only as it is read.
Frames tiff_frames(const std::vector<std::filesystem::path>& files);

}  // namespace strata
