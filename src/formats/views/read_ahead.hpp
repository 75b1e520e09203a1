// Reads data on a thread of its own and discards it, so that the caches hold it by the time that it is
// needed.
#pragma once

#include <filesystem>
#include <thread>

#include "formats/frames.hpp"

namespace strata::internal {

// Destroying the thread stops it soon. It ignores errors, which the reader that needs the data meets again.

/// No other thread may read `frames` meanwhile.
std::jthread read_ahead(Frames frames, std::vector<Range> views, Range rows);

/// It has the system cache the first `most_bytes` of the files.
std::jthread read_ahead(std::vector<std::filesystem::path> files, Index most_bytes);

}  // namespace strata::internal
