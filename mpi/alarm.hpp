// How a rank that fails tells the others, within a program that must not be aborted.
#pragma once

#include <mpi.h>

#include <span>
#include <string>

#include "core/error.hpp"

namespace strata {

/// While it lives, every wait for other ranks listens for it. A process has one at a time.
class Alarm {
 public:
  /// Collective.
  explicit Alarm(MPI_Comm ranks);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// Tells every other rank, and waits for none.
  void raise(const std::string& message, ExitStatus status);

  static bool is_armed();
  /// Throws an AgreedError if another rank has raised it.
  static void heed();

 private:
  MPI_Comm line_ = MPI_COMM_NULL;
  bool has_rung_ = false;
};

/// Waits without taking a core that a projector may be using. If it throws, MPI may still use the requests'
/// memory, which must then never be freed.
void wait_for_peers(const char* doing, std::span<MPI_Request> requests);

}  // namespace strata
