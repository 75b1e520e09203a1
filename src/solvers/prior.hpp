// Lists the penalties on a volume's gradient that mbir.hpp offers.
#pragma once

#include <array>

namespace strata::internal {

enum class Prior { huber, tv };
inline constexpr std::array kPriorNames{"huber", "tv"};

}  // namespace strata::internal
