// Whole arrays from the double-precision reference.
#pragma once

#include <vector>

#include "geometry/subproblem.hpp"

namespace strata::testing {

std::vector<double> reference_forward(const Subproblem& part, const std::vector<float>& volume);
std::vector<double> reference_back(const Subproblem& part, const std::vector<float>& scan);

}  // namespace strata::testing
