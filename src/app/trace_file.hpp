// Every rank's spans of time as a Chrome trace, with its totals.
#pragma once

#include "app/options.hpp"
#include "core/log.hpp"
#include "mpi/communicator.hpp"

namespace strata {

/// Refuses a trace file that exists, or cannot be written.
void check_trace_file(const Options& options);

struct RankTotals {
  double seconds;
  Index peak_memory_bytes;
  Index traffic_bytes;
};

/// Collective. The run's result is safe by now, so a failure is only a warning.
void write_trace_file(const Communicator& world, const std::string& path, const Profile& profile,
                      const RankTotals& totals, const Log& log);

}  // namespace strata
