// Writes the page that leads to the reports of a batch, with a thumbnail of each volume.
#pragma once

#include "batch/summary.hpp"

namespace strata::internal {

/// The page at `path`. The thumbnails are those that the reports carry.
std::string batch_index(const std::vector<Outcome>& outcomes, const std::filesystem::path& path);

}  // namespace strata::internal
