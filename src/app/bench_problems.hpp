// The benchmark problems.
#pragma once

#include "app/options.hpp"

namespace strata {

inline constexpr const char* kBenchProblemNames = "parallel-2048|cone-512|cone-1024|cone-odd|cone-tilted";

/// Fills in the geometry of `options.problem` wherever the options leave it open. With another --size, the
/// detector, the views, the distances and the axis's offset scale with the grid's width.
void apply_bench_problem(Options& options);

}  // namespace strata
