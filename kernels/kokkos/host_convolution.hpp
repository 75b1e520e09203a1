// Convolution on the CPU.
#pragma once

#include "kernels/common/convolution.hpp"

namespace strata {

void convolve_on_host(const Convolution& convolution);

}  // namespace strata
