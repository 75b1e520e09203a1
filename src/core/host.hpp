// What this machine offers the process.
#pragma once

#include "core/index.hpp"

namespace strata {

/// Bytes that this node's ranks can take together: free memory, within any cgroup limit (Slurm, containers).
Index host_memory_available();

/// The most memory that this process has had resident.
Index host_memory_peak();

}  // namespace strata
