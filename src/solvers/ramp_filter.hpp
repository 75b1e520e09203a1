// The filters of filtered back-projection, for pixels 1 wide.
#pragma once

#include <array>
#include <vector>

#include "core/index.hpp"

namespace strata {

enum class FilterWindow { ramp, shepp_logan, cosine, hamming, hann, parzen };
inline constexpr std::array kWindowNames{"ramp", "shepp-logan", "cosine", "hamming", "hann", "parzen"};

/// The gain at each frequency of a transform, over its length.
std::vector<float> filter_response(FilterWindow window, Index length);

}  // namespace strata
