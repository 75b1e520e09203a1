// Whole arrays from the double-precision reference.
#pragma once

#include <vector>

#include "geometry/subproblem.hpp"
#include "kernels/common/projectors/projector_model.hpp"

namespace strata::internal::testing {

/// The models that ring are slow to evaluate, so only some hundred of their outputs are. The others are NaN.
std::vector<double> reference_forward(const Subproblem& part, const std::vector<float>& volume,
                                      ProjectorModel model = ProjectorModel::fast);
std::vector<double> reference_back(const Subproblem& part, const std::vector<float>& scan,
                                   ProjectorModel model = ProjectorModel::fast);

}  // namespace strata::internal::testing
