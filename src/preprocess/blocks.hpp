// The pieces in which frames are read.
#pragma once

#include "formats/frames.hpp"

namespace strata {

/// `rows` and `margin` more at each end, where the detector has them.
inline Range with_margin(Range rows, Index margin, Index detector_rows) {
  return intersection({rows.first - margin, rows.end + margin}, {0, detector_rows});
}

/// Blocks are whole chunks, so that none is decompressed again and again, however the file is chunked. Only a
/// block of more than `most_bytes` as floats, with its margins of rows, is cut further.
Extent block_extent(const FrameStack& frames, Extent wanted, Index margin, Index most_bytes);

/// The mean of each pixel's finite samples; NaN if it has none.
std::vector<float> mean_frame(const FrameStack& frames, Range rows, Index most_bytes);

}  // namespace strata
