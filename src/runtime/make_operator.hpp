// Puts together the projection operator of one rank, with the kernel and the memory that its plan chose.
#pragma once

#include "planning/rank_part.hpp"

namespace strata::internal {

/// The operator keeps references to `storage`, `part`, `transport` and `profile`.
std::unique_ptr<Operator> make_operator(ArrayStorage& storage, const Planner& planner, const Layout& layout,
                                        const RankPart& part, Transport* transport, Profile& profile);

}  // namespace strata::internal
