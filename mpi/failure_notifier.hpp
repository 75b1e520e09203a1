// Lets a rank that fails tell the other ranks, so that they stop waiting for it. The library uses this in
// place of MPI_Abort(), because it must not end the program that calls it.
#pragma once

#include <mpi.h>

#include <functional>
#include <span>
#include <string>

#include "core/error.hpp"

namespace strata::internal {

/// While a FailureNotifier exists, every wait for other ranks also checks for a notification. A process has
/// at most one at a time.
class FailureNotifier {
 public:
  /// Collective.
  explicit FailureNotifier(MPI_Comm ranks);
  FailureNotifier(const FailureNotifier&) = delete;
  FailureNotifier& operator=(const FailureNotifier&) = delete;
  ~FailureNotifier();

  /// Sends the failure to every other rank, without waiting for any of them.
  void raise(const std::string& message, ExitStatus status);

  static bool is_active();
  /// Throws a CollectiveError if another rank has called raise().
  static void throw_if_notified();

 private:
  MPI_Comm channel_ = MPI_COMM_NULL;
  bool has_notified_ = false;
};

/// While this exists, wait_for_peers() calls `chore` between its polls. The chore must not wait itself.
class WhileWaiting {
 public:
  explicit WhileWaiting(std::function<void()> chore);
  WhileWaiting(const WhileWaiting&) = delete;
  WhileWaiting& operator=(const WhileWaiting&) = delete;
  ~WhileWaiting();

 private:
  std::function<void()> chore_;
};

/// Waits for `requests`, and sleeps between polls so as not to take a core from a projector. If this throws,
/// MPI may still use the requests' memory, which must then never be freed.
void wait_for_peers(const char* doing, std::span<MPI_Request> requests);

}  // namespace strata::internal
