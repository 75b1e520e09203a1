// Parallel beam with the axis along z on the CPU: each interpolation weight serves a vector of levels.
#pragma once

#include "kernels/common/projector.hpp"
#include "kernels/common/slicewise.hpp"

namespace strata {

template <Pair Which>
class HostSlicewiseProjector final : public Projector {
 public:
  static constexpr Pair kPair = Which;

  static Fit fit(const Backend* backend, const Subproblem& part);
  static Index workspace_bytes(const TileLimits& limits);
  HostSlicewiseProjector(Backend& backend, const Subproblem& part, const Tiling& tiling);

  void forward(const Tile& tile, const float* volume, float* scan, Result result) override;
  void back(const Tile& tile, const float* scan, float* volume, const VoxelWeights& weights) override;

 private:
  void run(const SlicewisePass& pass, const SlicewiseInput& input, const Sink& sink);

  Backend& backend_;
  TileLimits limits_;
  SlicewiseLevels levels_;
  ByViews<std::vector<SlicewisePass>> forward_;
  ByViews<SlicewisePass> back_;
  Buffer<float> staged_;
};

}  // namespace strata
