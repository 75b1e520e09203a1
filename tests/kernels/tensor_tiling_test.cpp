#include "kernels/cuda/tensor_tiling.hpp"

#include <gtest/gtest.h>

#include <set>

#include "tests/support/problems.hpp"

namespace strata::testing {
namespace {

SlicewisePasses passes_of(Index side, Index views, double voxel, double arc = 180) {
  return slicewise_passes(whole_problem(plain_orbit({side, 1}, views, arc), {side, side, 1, voxel, {}}))
      .value();
}

float widest_window(const SlicewisePass& pass, const TensorTiling& tiling) {
  float widest = 0;
  for (Index group = 0; group < count_of(tiling.point_rows); group += tiling.shape.block_rows) {
    for_each_piece({0, pass.points_per_row}, tiling.shape.block_width, [&](Range points) {
      for (const SliceLine& line : pass.lines) {
        float low = INFINITY;
        float high = -INFINITY;
        for (Index row = group; row < group + tiling.shape.block_rows; ++row) {
          for (const Index point : {points.first, points.end - 1}) {
            const float position =
                line.position(tiling.point_rows[row].p_at(static_cast<int>(point)), tiling.point_rows[row].q);
            low = lesser(low, std::floor(position));
            high = greater(high, std::floor(position) + 1);
          }
        }
        widest = greater(widest, high - low + 1);
      }
    });
  }
  return widest;
}

TEST(TensorTiling, KeepsEveryWindowWithinAStageAndEveryRowOnce) {
  for (const Index views : {3, 40, 301}) {
    for (const double voxel : {0.4, 1., 2.5}) {
      SlicewisePasses passes = passes_of(517, views, voxel, 360);
      passes.forward.push_back(passes.back);
      for (const SlicewisePass& pass : passes.forward) {
        const TensorTiling tiling = tile_points(pass, SmallTensorStages::kSamples).value();
        EXPECT_LE(widest_window(pass, tiling), SmallTensorStages::kSamples - kTensorDepth);
        std::multiset<Index> offsets;
        for (const PointRow& row : tiling.point_rows) offsets.insert(row.offset);
        for (const PointRow& row : pass.point_rows) EXPECT_EQ(offsets.count(row.offset), 1);
      }
    }
  }
}

TEST(TensorTiling, SharesSamplesAmongCloseViews) {
  const SlicewisePasses passes = passes_of(2048, 1536, 1);
  EXPECT_GE(tile_points(passes.forward.front(), LargeTensorStages::kSamples).value().shape.block_rows, 8);
}

TEST(TensorTiling, GivesUpWhenOneWarpOverflowsAStage) {
  EXPECT_FALSE(tile_points(passes_of(64, 10, 50).back, SmallTensorStages::kSamples).has_value());
}

}  // namespace
}  // namespace strata::testing
