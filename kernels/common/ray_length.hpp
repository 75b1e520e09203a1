// A 1 for Joseph's projector in closed form, so that SIRT's ray weights need neither memory nor exchange.
#pragma once

#include "geometry/view_maps.hpp"

namespace strata {

/// A grid's sizes along a driving axis and within its planes.
struct Box {
  STRATA_PORTABLE Box(const Grid& grid, int axis)
      : planes(static_cast<float>(grid.size(axis))),
        along_a(static_cast<float>(grid.size(axis_a(axis)))),
        along_b(static_cast<float>(grid.size(axis_b(axis)))) {}

  float planes;
  float along_a;
  float along_b;
};

/// value + k * slope for the planes first <= k < end
struct LinearPiece {
  float first;
  float end;
  float value;
  float slope;
};

/// Interpolating `count` ones at start + k * slope gives a trapezoid in k.
struct Trapezoid {
  STRATA_PORTABLE static Trapezoid of(float start, float slope, float count, float planes) {
    // The shape is symmetric about the middle sample, so a falling ray is mirrored into a rising one.
    const float from = slope < 0 ? count - 1 - start : start;
    const float rate = greater(std::abs(slope), 1e-20F);
    const float planes_per_sample = reciprocal(rate);
    const auto reaches = [&](float position) {
      return clamped(std::ceil((position - from) * planes_per_sample), 0.0F, planes);
    };
    return {{reaches(-1), reaches(0), from + 1, rate},
            {reaches(0), reaches(count - 1), 1, 0},
            {reaches(count - 1), reaches(count), count - from, -rate}};
  }

  /// The sum over all planes of its product with `other`.
  STRATA_PORTABLE float dot(const LinearPiece& other) const {
    const auto with = [&](const LinearPiece& own) {
      const float first = greater(own.first, other.first);
      const float n = greater(lesser(own.end, other.end) - first, 0.0F);
      // The mean of a product of two lines is the product of their means, plus their covariance.
      const float k = first + (n - 1) / 2;
      return n * ((own.value + k * own.slope) * (other.value + k * other.slope) +
                  own.slope * other.slope * (n * n - 1) * (1.0F / 12));
    };
    return other.first < other.end ? with(rise) + with(plateau) + with(fall) : 0;
  }

  LinearPiece rise;
  LinearPiece plateau;
  LinearPiece fall;
};

/// The forward projection of a grid of ones along a ray, in voxels.
STRATA_PORTABLE float ray_length(const Track<float>& track, const Box& box) {
  const Trapezoid a = Trapezoid::of(track.a, track.a_slope, box.along_a, box.planes);
  const Trapezoid b = Trapezoid::of(track.b, track.b_slope, box.along_b, box.planes);
  return (a.dot(b.rise) + a.dot(b.plateau) + a.dot(b.fall)) * track.step();
}

}  // namespace strata
