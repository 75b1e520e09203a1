// A batch of images with a border of zeros, so that interpolation needs no branches and vectorises.
#pragma once

#include <cmath>

#include "kernels/common/image_stack.hpp"
#include "kernels/kokkos/host_space.hpp"

namespace strata {

class BorderedImages {
 public:
  /// Positions are clamped to [-1, size], and the sample after that is read too.
  static constexpr Index kBorder = 3;

  static Index floats_per_image(const StackShape& stack) {
    return (stack.width + kBorder) * (stack.rows.size() + kBorder);
  }

  /// Copies `layers` of `stack` into `storage`.
  BorderedImages(const ImageStack& stack, Range layers, float* storage)
      : data_(storage),
        first_layer_(layers.first),
        image_size_(floats_per_image(stack)),
        pitch_(static_cast<int>(stack.width + kBorder)),
        top_(static_cast<int>(stack.rows.first - 1)),
        right_(static_cast<float>(stack.width)),
        bottom_(static_cast<float>(stack.rows.end)) {
    // Rows outermost: where layers are adjacent in memory, one cache line then serves many of them.
    parallel_for("stage images", stack.rows.size() + kBorder, [&](Index row) {
      for (Index layer = layers.first; layer < layers.end; ++layer) {
        float* line = storage + (layer - layers.first) * image_size_ + row * pitch_;
        for (Index column = 0; column < pitch_; ++column)
          line[column] = stack.at(layer, top_ + row, column - 1);
      }
    });
  }

  const float* image(Index layer) const { return data_ + (layer - first_layer_) * image_size_; }

  float interpolate(const float* image, float row, float column) const {
    const float across = clamped(column, -1.0F, right_);
    const float down = clamped(row, static_cast<float>(top_), bottom_);
    const float left = std::floor(across);
    const float above = std::floor(down);
    const int at = (static_cast<int>(above) - top_) * pitch_ + static_cast<int>(left) + 1;
    return mix(mix(image[at], image[at + 1], across - left),
               mix(image[at + pitch_], image[at + pitch_ + 1], across - left), down - above);
  }

  /// Whether a straight run of positions between these two rows misses the images.
  bool misses(float row, float other_row) const {
    return greater(row, other_row) <= static_cast<float>(top_) || lesser(row, other_row) >= bottom_;
  }

 private:
  const float* data_;
  Index first_layer_;
  Index image_size_;
  int pitch_;
  int top_;
  float right_;
  float bottom_;
};

}  // namespace strata
