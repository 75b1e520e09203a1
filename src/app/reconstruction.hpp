// A whole reconstruction, for the command and for the library.
#pragma once

#include "app/checkpoint_timer.hpp"
#include "app/session.hpp"
#include "app/volume_target.hpp"

namespace strata {

/// The checks that need no scan and no back end.
void prepare_recon(Options& options, Remarks& remarks);

/// Collective. It writes what it resolved back into the options.
ExitStatus reconstruct_into(VolumeTarget& target, Session& session, Options& options, Remarks remarks,
                            CheckpointTimer& timer);

}  // namespace strata
