// The images of an MRC file.
#pragma once

#include <optional>

#include "formats/frames.hpp"
#include "io/mrc.hpp"

namespace strata {

struct MrcFile {
  MrcHeader header;
  Frames frames;
  std::optional<double> pixel;  ///< mm
};

MrcFile open_mrc(const std::filesystem::path& path);

}  // namespace strata
