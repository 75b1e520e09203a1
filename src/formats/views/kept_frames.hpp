// Keeps the frames of a stack in host memory once they have been read, for a run that goes through its scan
// more than once.
#pragma once

#include "formats/frames.hpp"

namespace strata::internal {

/// A stack that reads each frame of `source` only once. It is `source` itself if the frames would take more
/// than `most_bytes`, or if single rows of it can be read, since the system's own cache then serves as well.
Frames kept_in_memory(const Frames& source, Index most_bytes);

}  // namespace strata::internal
