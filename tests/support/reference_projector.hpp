// Whole arrays from the double-precision reference.
#pragma once

#include <vector>

#include "geometry/subproblem.hpp"
#include "kernels/common/pair.hpp"

namespace strata::testing {

std::vector<double> reference_forward(const Subproblem& part, const std::vector<float>& volume,
                                      Pair pair = Pair::fast);
std::vector<double> reference_back(const Subproblem& part, const std::vector<float>& scan,
                                   Pair pair = Pair::fast);

}  // namespace strata::testing
