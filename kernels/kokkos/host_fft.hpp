#pragma once

#include "kernels/common/backend.hpp"

namespace strata {

/// By FFTW.
std::unique_ptr<LineFft> make_host_fft(float* lines, Index length);

}  // namespace strata
