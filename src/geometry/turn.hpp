// How a scan's views go round the axis, and how often each ray is then measured.
#pragma once

#include <optional>

#include "geometry/view_maps.hpp"

namespace strata {

/// In degrees about z: of the source, or of the way that parallel rays come from.
std::vector<double> azimuths_of(const ScanGeometry& geometry);

/// Whether the views go all round, with no gap much wider than their spacing.
bool is_full_turn(std::vector<double> azimuths);

/// The directions of a view's rays, of about unit length, and their moments about the axis.
struct RayBundle {
  PixelForm<float> x, y, z, moment;

  /// Positive for a ray that passes the axis anticlockwise.
  STRATA_PORTABLE float distance_from_axis(float row, float column) const {
    const float dx = x(row, column);
    const float dy = y(row, column);
    return moment(row, column) * reciprocal(std::sqrt(dx * dx + dy * dy));
  }
};

RayBundle ray_bundle(Beam beam, const View& view, Detector detector);

/// In a full turn with the axis off the middle, rays within `overlap` of it are measured twice and the others
/// once. The weights fade in from the near edge, and those of a ray and its opposite add up to 2.
struct OffsetWeights {
  float overlap = 0;  ///< with the sign of the far side; 0 if there are no such weights
  float per_taper = 0;

  STRATA_PORTABLE bool in_use() const { return overlap != 0; }

  STRATA_PORTABLE float operator()(float distance) const {
    const auto fade = [](float t) {
      t = clamped(t, 0.0F, 1.0F);
      return t * t * (3 - 2 * t);
    };
    return fade((overlap + distance) * per_taper) + (1 - fade((overlap - distance) * per_taper));
  }
};

/// Where the axis falls on the detector.
struct AxisOffset {
  double share = 0;          ///< of the width, from the middle towards the last column, in the mean
  bool on_detector = false;  ///< in every view, with a column to spare
  OffsetWeights weights;     ///< if it is, and the turn is full
};

AxisOffset axis_offset(const ScanGeometry& geometry);

/// An axis nearer to the middle than this share of the width is misalignment, not an offset-axis scan.
inline constexpr double kLeastOffset = 0.1;

}  // namespace strata
