// The projector pairs in plain double precision, one output at a time, straight from the view vectors. It
// shares only driving_axis and ray_through with the kernels, which tests and benchmarks check against it.
#pragma once

#include <functional>

#include "geometry/subproblem.hpp"
#include "kernels/common/pair.hpp"

namespace strata {

/// An element of a volume or a scan. Slices and rows are numbered as in the whole problem.
using ReadElement = std::function<double(Index plane, Index row, Index column)>;

double reference_pixel(const Subproblem& part, Pair pair, const ReadElement& volume, Index view, Index row,
                       Index column);
double reference_voxel(const Subproblem& part, Pair pair, const ReadElement& scan, Index z, Index y, Index x);

}  // namespace strata
