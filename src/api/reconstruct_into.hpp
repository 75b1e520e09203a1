// The part that the library's two reconstructions share.
#pragma once

#include "api/call_context.hpp"
#include "output/volume_target.hpp"

namespace strata::internal {

/// Collective. Returns the settings as they were resolved.
Settings reconstruct_into(VolumeTarget& target, CallContext& call_context, const Config& request);

}  // namespace strata::internal
