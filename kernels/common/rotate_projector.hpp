// The rotate-and-sum pairs, which run on any back end as pointwise operations.
#pragma once

#include "kernels/common/projector.hpp"

namespace strata {

/// `speed` is that of linear interpolation. Without a back end they can only be planned.
std::vector<ProjectorKind> with_rotate_kinds(std::vector<ProjectorKind> kinds, Backend* backend,
                                             KernelSpeed speed);

}  // namespace strata
