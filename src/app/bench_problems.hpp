// The benchmark problems.
#pragma once

#include "app/options.hpp"

namespace strata {

/// With a bar between each two.
std::string bench_problem_names();

/// Fills in the geometry of `options.problem` wherever the options leave it open. With another --size, the
/// detector, the views, the distances and the axis's offset scale with the grid's width.
void apply_bench_problem(Options& options);

}  // namespace strata
