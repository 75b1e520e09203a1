// Collects the slices that a report shows: a stack of them along each axis, shrunk and few enough for one
// small file. They are taken slice by slice, so the volume need not be in memory at once.
#pragma once

#include <span>
#include <vector>

#include "core/index.hpp"

namespace strata::internal {

/// A picture of a report is at most this wide and high.
inline constexpr Index kReportSide = 448;

class SliceStacks {
 public:
  struct Stack {
    char axis;                     ///< 'z', 'y' or 'x', across which its slices cut
    std::vector<Index> positions;  ///< of the slices along that axis
    Extent extent;
    Index first_sample;
  };

  explicit SliceStacks(Extent volume);

  void take_from(Index z, const float* slice);

  /// They are zero where no slice was taken, so that the ranks' stacks can be summed.
  std::span<float> samples() { return samples_; }
  std::span<const float> samples() const { return samples_; }
  std::span<const float> slice(const Stack& stack, Index number) const;
  const std::vector<Stack>& stacks() const { return stacks_; }
  /// The voxels from one sample to the next.
  Index stride() const { return stride_; }

 private:
  Extent volume_;
  Index stride_;
  std::vector<Stack> stacks_;
  std::vector<float> samples_;
};

}  // namespace strata::internal
