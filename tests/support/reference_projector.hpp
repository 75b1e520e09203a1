// The projector pair in plain double precision, straight from the view vectors. It shares no maths with the
// kernels.
#pragma once

#include <vector>

#include "geometry/subproblem.hpp"

namespace strata::testing {

std::vector<double> reference_forward(const Subproblem& part, const std::vector<float>& volume);
std::vector<double> reference_back(const Subproblem& part, const std::vector<float>& scan);

}  // namespace strata::testing
