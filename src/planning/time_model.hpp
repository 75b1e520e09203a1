// Estimates how long one rank's projections and exchanges take in an iteration.
#pragma once

#include "planning/cost_model.hpp"

namespace strata::internal {

/// The time on the links between ranks.
Times link_times(const CostModel& model, const Schedule& schedule, const LocalExtent& local);

/// All other time: in kernels, and on the link to the host or to scratch files.
Times local_times(const CostModel& model, const Schedule& schedule, const LocalExtent& local);

}  // namespace strata::internal
