// Scores how sharp a slice is, so that a sweep can compare the values of an option.
#pragma once

#include <span>

#include "core/index.hpp"

namespace strata::internal {

/// The root mean square of the gradient's length over its mean, within the slice's inscribed circle. It is 1
/// for a uniform slope, about 1.13 for noise, and grows as the changes gather in fewer and steeper edges. It
/// does not depend on the slice's scale or offset.
double sharpness_of(std::span<const float> slice, Extent extent);

}  // namespace strata::internal
