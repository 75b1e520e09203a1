// Images that lie one after the other in a file, uncompressed.
#pragma once

#include <filesystem>

#include "formats/frames.hpp"

namespace strata {

/// `swapped` if the bytes are not in this machine's order. It refuses a file that is too short.
Frames raw_frames(const std::filesystem::path& path, Index offset, Extent extent, SampleType type,
                  bool swapped);

}  // namespace strata
