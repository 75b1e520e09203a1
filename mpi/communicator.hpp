// Wraps an MPI communicator with the collective calls that Strata needs. A collective call is one that every
// rank of the communicator must make. collective_try() makes a failure on one rank known to all, so that none
// is left waiting.
#pragma once

#include <mpi.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/index.hpp"
#include "mpi/watchdog.hpp"

namespace strata::internal {

/// Throws a RunError unless `status` is MPI_SUCCESS. Here and in the rest of mpi/, `doing` completes the
/// message "MPI failed while ...".
void check_mpi(int status, const char* doing);
/// Prints a warning in place of throwing. It is for destructors.
void warn_unless_mpi_ok(int status, const char* doing);

/// Makes an MPI call that waits for other ranks, under the watchdog's deadline.
template <class Call>
void communicate(const char* doing, Call call) {
  const PeerWait wait(doing);
  check_mpi(call(), doing);
}

/// Whether MPI has been initialised, by Strata or by the program that calls it. The answer stays true after
/// MPI has been finalised.
bool mpi_has_started();

/// Initialises MPI and starts the watchdog, and ends both when it is destroyed.
class MpiSession {
 public:
  /// The watchdog calls `report` before it ends the process.
  explicit MpiSession(ReportError report);
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

 private:
  std::jthread watchdog_;
};

/// A failure that every rank knows of, so that one rank can report it and all can exit in an orderly way.
class CollectiveError : public std::runtime_error {
 public:
  CollectiveError(const std::string& message, ExitStatus status)
      : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// Every method except rank(), size(), handle() and abort() is collective.
class Communicator {
 public:
  static Communicator world();
  /// A communicator of one rank, which makes no MPI calls.
  static Communicator alone() { return {}; }
  /// Duplicates a communicator of the calling program, given as the result of MPI_Comm_c2f().
  static Communicator copy_of(std::int64_t fortran_handle);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  MPI_Comm handle() const { return handle_; }

  /// The ranks that pass the same `colour` as this one, in their present order.
  Communicator split(Index colour) const;

  /// The ranks on this rank's node. The result is the same under mpirun and srun.
  Communicator node() const;

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws a CollectiveError
  /// with the message of the lowest rank that failed.
  void collective_try(const std::function<void()>& work) const;

  /// Like collective_try(), for work that only rank 0 does.
  void on_rank_zero(const std::function<void()>& work) const {
    collective_try([&] {
      if (rank_ == 0) work();
    });
  }

  double sum(double value) const;
  double max(double value) const;
  Index sum(Index value) const;
  Index max(Index value) const;
  Index min(Index value) const { return -max(-value); }
  bool all(bool value) const { return max(Index{value ? 0 : 1}) == 0; }
  std::uint64_t wrapping_sum(std::uint64_t value) const;
  void sum_in_place(std::span<float> values) const { sum_array(values, MPI_FLOAT); }
  void sum_in_place(std::span<double> values) const { sum_array(values, MPI_DOUBLE); }
  std::string broadcast(std::string text, int root = 0) const;
  std::vector<Index> gather_all(Index value) const;
  std::vector<std::string> gather_all(const std::string& text) const;

  struct Message {
    int peer;
    std::span<std::byte> bytes;
  };

  /// Sends and receives all at once. Two ranks must list the messages between them in the same order.
  void exchange(const std::vector<Message>& sends, const std::vector<Message>& receives) const;

  /// Ends every rank. It is for a failure that the other ranks cannot be told of.
  [[noreturn]] void abort(ExitStatus status) const;

 private:
  Communicator() = default;
  explicit Communicator(MPI_Comm handle);

  template <class Real>
  void sum_array(std::span<Real> values, MPI_Datatype type) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace strata::internal
