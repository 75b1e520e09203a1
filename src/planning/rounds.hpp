// Chooses the sizes of a plan's small buffers: the rounds of its exchanges, and the blocks in which arrays
// that are not resident pass through compute memory.
#pragma once

#include "planning/cost_model.hpp"

namespace strata::internal {

/// Sizes both for the part `largest` in `memory` bytes. The schedule's stages and places must be set.
void size_rounds_and_blocks(Schedule& schedule, const CostModel& model, const LocalExtent& largest,
                            Index memory);

}  // namespace strata::internal
