// Joins the volumes of a time series into one 4D file. Each is first written as a file of its own, so that a
// batch that is killed keeps its finished steps.
#pragma once

#include "batch/members.hpp"
#include "runtime/session.hpp"

namespace strata::internal {

/// The digest that the 4D file of `members` stores.
std::string series_digest(const Config& batch, const std::vector<Member>& members);

/// Collective. It removes the members' own files once the 4D file has its name.
void join_series(Session& session, const Config& batch, const std::vector<Member>& members);

}  // namespace strata::internal
