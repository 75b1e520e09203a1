// Every pointwise operation. Each back end compiles a launch for each, so a new one is only listed here.
#pragma once

#include <cstdint>
#include <variant>

#include "kernels/common/array_operations.hpp"
#include "kernels/common/correction.hpp"
#include "kernels/common/phantom_operations.hpp"
#include "kernels/common/rotate_operations.hpp"
#include "kernels/common/sirt_operations.hpp"

namespace strata {

using Operation =
    std::variant<Fill, FillNoise, AddWeighted, PackLines, AddLines, UnpackLines, WeighResidual,
                 InvertCoverage, ApplyBounds, Correct<float>, Correct<std::uint16_t>, ProjectPhantom,
                 SamplePhantom, RotateAndSum<1>, RotateAndSum<2>, RotateAndSum<4>, SmearAndRotateBack<1>,
                 SmearAndRotateBack<2>, SmearAndRotateBack<4>>;

}  // namespace strata
