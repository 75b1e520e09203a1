// Every pointwise operation. Each back end compiles a launch for each, so a new one is only listed here.
#pragma once

#include <cstdint>
#include <variant>

#include "kernels/common/array_operations.hpp"
#include "kernels/common/correction.hpp"
#include "kernels/common/phantom_operations.hpp"
#include "kernels/common/sirt_operations.hpp"

namespace strata {

using Operation = std::variant<Fill, FillNoise, AddWeighted, PackLines, AddLines, UnpackLines, WeighResidual,
                               InvertCoverage, ApplyBounds, Correct<float>, Correct<std::uint16_t>,
                               ProjectPhantom, SamplePhantom>;

}  // namespace strata
