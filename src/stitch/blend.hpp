// Makes the slices of a tall volume from the volumes of its height steps. In an overlap, one step fades out
// as the next fades in. A step that lies between the voxels is interpolated with Lanczos's kernel.
#pragma once

#include <map>

#include "formats/volume_input.hpp"

namespace strata::internal {

struct PlacedStep {
  VolumeInput volume;
  Vec3 first;  ///< the place of its first voxel among those of the result
};

class StepBlender {
 public:
  /// The steps must be in the order of their heights.
  StepBlender(std::vector<PlacedStep> steps, Extent result);

  /// It holds a few slices of each step that reaches this one, and is quickest for slices in rising order.
  void make_slice(Index z, std::span<float> values);

 private:
  double weight_of(std::size_t step, Index z) const;
  const std::vector<float>& slice_of(std::size_t step, Index z);
  /// The step's values at the height `z`, on its own rows and columns.
  std::vector<float> at_height(std::size_t step, Index z);

  std::vector<PlacedStep> steps_;
  Extent result_;
  std::vector<std::map<Index, std::vector<float>>> held_;  ///< for each step, by their numbers in it
  std::vector<float> weights_;
};

}  // namespace strata::internal
