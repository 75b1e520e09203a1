// How to spend the memory of a rank that streams.
#pragma once

#include <optional>

#include "planning/cost_model.hpp"

namespace strata {

/// `schedule` with the batches and buffers that stream `holding` fastest within `memory`; nothing if none do.
std::optional<Schedule> with_stream_shape(const CostModel& model, Schedule schedule, const Holding& holding,
                                          Index memory);

}  // namespace strata
