// Times single ranks of a job that is too large for the hardware at hand, and projects the job's time from
// them.
#pragma once

#include "app/setup.hpp"
#include "mpi/communicator.hpp"
#include "planning/planner.hpp"

namespace strata {

struct PlayedRank {
  Index rank;
  Times times;  ///< measured; `rows` and `merge` are the rank's own share of the work, without any link
  double iteration_seconds;
  double waiting_seconds;
  Index traffic_bytes;
};

struct Projection {
  Options options;  ///< resolved
  Setup setup;
  std::string hardware;
  std::string kernel;
  Machine machine;
  Plan plan;
  std::vector<PlayedRank> played;

  /// For one iteration: with the links' time added to the slowest rank's, and with it hidden as the stages
  /// allow.
  double serial_seconds() const;
  double overlapped_seconds() const;
};

/// For a world of one rank.
Projection play_ranks(const Communicator& world, Options options);

}  // namespace strata
