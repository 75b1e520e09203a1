// Back and forward projection as the shared-memory kernel sees them. Outputs form columns along z, or along
// the detector's rows; a column is named by a row and a point (y and x, or a view and a detector column), and
// a place in it by its level. Each direction says where an output lands on each image of the stack.
#pragma once

#include <vector_types.h>

#include <type_traits>

#include "kernels/common/image_stack.hpp"

namespace strata {

inline constexpr int kWindowThreads = 256;
inline constexpr int kSegmentLevels = 16;  ///< along a segment, landings are taken to move in a straight line
inline constexpr int kMaxSegments = 4;
inline constexpr int kWindowLayers = 64;     ///< in one launch
inline constexpr int kWindowTexels = 12032;  ///< two such windows fit in 99 KiB
inline constexpr int kWindowMaxSide = 250;   ///< positions within a window have 8 integer bits

using Landing = Hit<float>;  ///< with a weight of at most 1

struct BackSource {
  using Probe = float3;  ///< a voxel
  using Layer = PixelMap<float>;

  const PixelMap<float>* host_maps;
  float first_z;
  float greatest_weight;

  Layer layer(Index view) const {
    Layer map = host_maps[view];
    map.gain /= greatest_weight;
    return map;
  }

  STRATA_PORTABLE Probe probe(int row, int point, int level) const {
    return {static_cast<float>(point), static_cast<float>(row), first_z + static_cast<float>(level)};
  }

  STRATA_PORTABLE static Landing land(const Probe& voxel, const Layer& map) {
    return map(voxel.x, voxel.y, voxel.z);
  }

  STRATA_PORTABLE float factor(int /*row*/, int /*point*/, int /*level*/) const { return greatest_weight; }
  STRATA_PORTABLE int line(int row) const { return row; }
};

struct ForwardSource {
  using Probe = Track<float>;
  using Layer = float;  ///< the plane's number

  /// One for each row of outputs. A group is filled up with copies that have a negative view.
  struct RowOfRays {
    RayMap<float> map;
    int view;
  };

  const RowOfRays* rows;
  float first_detector_row;
  float voxel;

  static Layer layer(Index plane) { return static_cast<float>(plane); }

  STRATA_PORTABLE Probe probe(int row, int point, int level) const {
    return rows[row].map(first_detector_row + static_cast<float>(level), static_cast<float>(point));
  }

  STRATA_PORTABLE static Landing land(const Probe& track, Layer k) {
    return {track.a + k * track.a_slope, track.b + k * track.b_slope, 1};
  }

  STRATA_PORTABLE float factor(int row, int point, int level) const {
    return voxel * probe(row, point, level).step();
  }
  STRATA_PORTABLE int line(int row) const { return rows[row].view; }
};

/// Landings are projective in the point and in the level, so for each row the corners bound them.
template <class Source>
STRATA_PORTABLE Footprint footprint_of(const Source& source, const typename Source::Layer& layer, Range rows,
                                       Range points, int first_level, int last_level) {
  // Back-projection is projective in the row too.
  const int row_step = std::is_same_v<Source, BackSource> ? greater(static_cast<int>(rows.size()) - 1, 1) : 1;
  Footprint footprint;
  for (auto row = static_cast<int>(rows.first); row < rows.end; row += row_step) {
    for (int corner = 0; corner < 4; ++corner) {
      const auto point = static_cast<int>(corner % 2 == 0 ? points.first : points.end - 1);
      footprint.include(source.land(source.probe(row, point, corner < 2 ? first_level : last_level), layer));
    }
  }
  return footprint;
}

/// The texels that hold a footprint. A texel serves its own row and the next.
struct TexelWindow {
  int left;  ///< a multiple of 4, for 16-byte copies
  int top;
  int width;
  int height;

  STRATA_PORTABLE static TexelWindow around(const Footprint& footprint) {
    constexpr float kRoundingMargin = 0.05F;
    const auto below = [](float position) {
      return static_cast<int>(floorf(clamped(position, -1e8F, 1e8F)));
    };
    const int left = below(footprint.left - kRoundingMargin) & ~3;
    const int top = below(footprint.top - kRoundingMargin);
    return {left, top, below(footprint.right + kRoundingMargin) + 2 - left,
            below(footprint.bottom + kRoundingMargin) + 1 - top};
  }

  /// 16 more than a multiple of 32: a warp's samples span two rows and 16 texels, and so meet each bank once.
  STRATA_PORTABLE int pitch() const { return (width + 15) / 32 * 32 + 16; }
  STRATA_PORTABLE bool fits() const {
    return width <= kWindowMaxSide && height <= kWindowMaxSide && pitch() * height <= kWindowTexels;
  }
};

}  // namespace strata
