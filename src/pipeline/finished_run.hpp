// Recognises a run whose volume is already written. Slurm requeues a job that was killed just after its
// volume got its name, and that job must then find nothing left to do.
#pragma once

#include "output/run_outputs.hpp"
#include "pipeline/run_identity.hpp"

namespace strata::internal {

/// Collective. For a finished volume, whose run may have been killed before it drew the picture.
void make_missing_picture(const RunOutputs& outputs);

/// Collective. True if the run is to resume, and its output is the volume of the same data and settings; the
/// picture is then made if it is missing. It refuses any other output that exists and may not be overwritten.
bool is_finished_already(const ScanToVolume& job, const RunOutputs& outputs,
                         const std::optional<StoredVolume>& start);

}  // namespace strata::internal
