// Every rank's spans of time as a Chrome trace, with its totals.
#pragma once

#include "app/options.hpp"
#include "core/log.hpp"
#include "mpi/communicator.hpp"
#include "mpi/decomposition.hpp"

namespace strata {

/// Refuses a trace file that exists, or cannot be written.
void check_trace_file(const Options& options);

/// What a run found, beside its profile.
struct RunFacts {
  ProcessGrid process_grid;
  double seconds_per_iteration = 0;
  double seconds = 0;
  Index peak_memory_bytes = 0;
  Index traffic_bytes = 0;  ///< sent by this rank in its latest iteration
};

/// Collective. The run's result is safe by now, so a failure is only a warning.
void write_trace_file(const Communicator& world, const std::string& path, const Profile& profile,
                      const RunFacts& facts, const Log& log);

}  // namespace strata
