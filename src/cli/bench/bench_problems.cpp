#include "cli/bench/bench_problems.hpp"

#include <cmath>

namespace strata::internal {
namespace {

/// Voxels are 1 wide, and a pixel is as wide as a voxel's shadow on the axis.
struct ProblemShape {
  Beam beam;
  Index width;
  Index slices;
  double views;
  double axis_offset;
  double detector_roll;
  double source_widths = 3;  ///< from the source to the axis, in widths of the grid
  double magnification = 2;
  Index view_step = 1;  ///< at any size, the views are a multiple of this
};

/// In the order of BenchProblem.
constexpr std::array kShapes{
    ProblemShape{Beam::parallel, 2048, 256, 1536, 0, 0},  // parallel-2048
    ProblemShape{Beam::cone, 512, 512, 512, 0, 0},        // cone-512
    ProblemShape{Beam::cone, 1024, 1024, 1024, 0, 0},     // cone-1024
    ProblemShape{Beam::cone, 1000, 1000, 1021, 7.8, 0},   // cone-odd
    ProblemShape{Beam::cone, 1000, 1000, 1021, 7.8, 2},   // cone-tilted
    // cone-wide: a laboratory scanner whose source is 149.25 mm from the axis, and 867.5 from 400 mm of
    // detector
    ProblemShape{Beam::cone, 1024, 1024, 1608.7, 0, 0, 867.5 / 400, 867.5 / 149.25, 4},
};

}  // namespace

Config with_bench_problem(Config request, BenchProblem problem) {
  const ProblemShape& shape = kShapes.at(static_cast<std::size_t>(problem));
  GeometryConfig& geometry = request.geometry;
  OrbitNumbers& orbit = geometry.orbit;
  const auto by_default = [](auto& option, auto value) { return *(option = option.value_or(value)); };
  request.problem = problem;
  const auto size = by_default(request.grid.size, std::array{shape.width, shape.width, shape.slices});
  const auto width = static_cast<double>(greater(size[0], size[1]));
  const double scale = width / static_cast<double>(shape.width);
  const double voxel = by_default(request.grid.voxel_size, 1.);
  const bool is_cone = by_default(geometry.beam, shape.beam) == Beam::cone;
  if (geometry.vectors) return request;
  // An odd number of views stays odd, so that a problem without symmetry gains none.
  const Index views =
      std::llround(shape.views * scale / static_cast<double>(shape.view_step)) * shape.view_step |
      static_cast<Index>(shape.views) % 2;
  if (!geometry.angles) by_default(geometry.views, greater<Index>(1, views));
  by_default(orbit.pixel_size, is_cone ? shape.magnification : 1.);
  if (is_cone)
    by_default(orbit.sdd, shape.magnification * by_default(orbit.sod, shape.source_widths * width * voxel));
  by_default(orbit.center, (geometry.detector ? middle(geometry.detector->columns) : (width - 1) / 2) +
                               shape.axis_offset * scale);
  if (shape.detector_roll != 0) by_default(orbit.detector_roll, shape.detector_roll);
  return request;
}

}  // namespace strata::internal
