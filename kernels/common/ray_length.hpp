// A 1 for Joseph's projector in closed form, so that SIRT's ray weights need neither memory nor exchange.
#pragma once

#include "geometry/view_maps.hpp"

namespace strata {

/// Interpolating `count` ones at start + k * slope gives a trapezoid in k: a ramp, a plateau, a ramp.
class Trapezoid {
 public:
  /// value + k * slope for first <= k < end
  struct Piece {
    float first;
    float end;
    float value;
    float slope;
  };

  STRATA_PORTABLE Trapezoid(float start, float slope, float count)
      // The shape is symmetric about the middle sample, so a falling ray is mirrored into a rising one.
      : start_(slope < 0 ? count - 1 - start : start),
        slope_(greater(std::abs(slope), 1e-20F)),
        count_(count) {}

  STRATA_PORTABLE Piece piece(int which) const {
    if (which == 0) return {reaches(-1), reaches(0), start_ + 1, slope_};
    if (which == 1) return {reaches(0), reaches(count_ - 1), 1, 0};
    return {reaches(count_ - 1), reaches(count_), count_ - start_, -slope_};
  }

 private:
  STRATA_PORTABLE float reaches(float position) const {
    return std::ceil((position - start_) * reciprocal(slope_));
  }

  float start_;
  float slope_;
  float count_;
};

/// The forward projection of a grid of ones along a ray that `axis` drives, in voxels.
STRATA_PORTABLE float ray_length(const Track<float>& track, int axis, const Grid& grid) {
  const Trapezoid along_a(track.a, track.a_slope, static_cast<float>(grid.size(axis_a(axis))));
  const Trapezoid along_b(track.b, track.b_slope, static_cast<float>(grid.size(axis_b(axis))));
  float sum = 0;
  for (int j = 0; j < 3; ++j) {
    const Trapezoid::Piece b = along_b.piece(j);
    const float b_first = greater(b.first, 0.0F);
    const float b_end = lesser(b.end, static_cast<float>(grid.size(axis)));
    if (b_end <= b_first) continue;
    for (int i = 0; i < 3; ++i) {
      const Trapezoid::Piece a = along_a.piece(i);
      const float first = greater(a.first, b_first);
      const float n = lesser(a.end, b_end) - first;
      if (n <= 0) continue;
      // The mean of a product of two lines over n steps: the product of their means, plus their covariance.
      const float k = first + (n - 1) / 2;
      sum += n * ((a.value + k * a.slope) * (b.value + k * b.slope) +
                  a.slope * b.slope * (n * n - 1) * (1.0F / 12));
    }
  }
  return sum * track.step();
}

}  // namespace strata
