#include "mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>

#include "mpi/failure_notifier.hpp"

namespace strata::internal {
namespace {

/// Calls `start(data, request)` to begin a non-blocking operation on `data`, waits for it, and returns the
/// resulting data.
template <class Data, class Start>
Data completed(const char* doing, Data data, Start start) {
  auto held = std::make_unique<Data>(std::move(data));
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(start(*held, &request), doing);
  Data* lent = held.release();  // leaked if the wait throws, since MPI may still use it
  FailureNotifier::is_active() ? wait_for_peers(doing, {&request, 1})
                               : communicate(doing, [&] { return MPI_Wait(&request, MPI_STATUS_IGNORE); });
  held.reset(lent);
  return std::move(*held);
}

template <class T>
T reduced(T value, MPI_Datatype type, MPI_Op operation, const Communicator& ranks) {
  if (ranks.size() == 1) return value;
  return completed("combining a number", value, [&](T& number, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, &number, 1, type, operation, ranks.handle(), request);
  });
}

}  // namespace

void check_mpi(int status, const char* doing) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  throw RunError(
      "MPI failed while {}: {}", doing,
      MPI_Error_string(status, text.data(), &length) == MPI_SUCCESS ? text.data() : "no reason given");
}

void warn_unless_mpi_ok(int status, const char* doing) {
  if (status != MPI_SUCCESS) std::cerr << "strata: warning: MPI failed while " << doing << '\n';
}

bool mpi_has_started() {
  int started = 0;
  check_mpi(MPI_Initialized(&started), "starting");
  return started != 0;
}

MpiSession::MpiSession(ReportError report) {
  const auto by_default = [](const char* name, const char* value) {
    if (setenv(name, value, 0) != 0) throw RunError("cannot set the environment");
  };
  // When it is started without a launcher, Open MPI spawns a daemon and looks for networks and accelerators.
  // A single rank needs none of that, and it takes longer than a small reconstruction.
  by_default("OMPI_MCA_ess_singleton_isolated", "1");
  const std::array launchers{"PMIX_RANK",    "PMI_RANK",   "PMI_FD", "OMPI_COMM_WORLD_SIZE",
                             "SLURM_PROCID", "FLUX_JOB_ID"};
  if (std::ranges::none_of(launchers, [](const char* name) { return std::getenv(name) != nullptr; })) {
    by_default("OMPI_MCA_pml", "ob1");
    by_default("OMPI_MCA_btl", "self");
    by_default("HWLOC_PLUGINS_PATH", "");
    // All of a user's single-rank runs would share one session folder, and each would remove it at its end
    // while the others still use it.
    by_default("OMPI_MCA_orte_create_session_dirs", "0");
  }
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), "starting");
  if (provided < MPI_THREAD_SERIALIZED)
    throw RunError("this MPI cannot be called from a second thread. Use one built with threads");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "starting");
  watchdog_ = start_watchdog(Communicator::world().rank(), report);
}

MpiSession::~MpiSession() {
  const PeerWait wait("ending");
#ifdef MPICH_VERSION
  // Over UCX's TCP, a rank that has closed its connections no longer answers, and a peer that closes its own
  // later waits for ever. That needs the peer to answer from an earlier call, so all ranks leave those first.
  int size = 1;
  warn_unless_mpi_ok(MPI_Comm_size(MPI_COMM_WORLD, &size), "ending");
  if (size > 1) {
    warn_unless_mpi_ok(MPI_Barrier(MPI_COMM_WORLD), "ending");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
#endif
  warn_unless_mpi_ok(MPI_Finalize(), "ending");
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  check_mpi(MPI_Comm_rank(handle, &rank_), "asking for the rank");
  check_mpi(MPI_Comm_size(handle, &size_), "counting ranks");
}

Communicator::~Communicator() {
  // After a failure, messages may still be in transit, so the communicator is not freed.
  if (size_ > 1 && FailureNotifier::is_active() && std::uncaught_exceptions() > 0) return;
  if (handle_ == MPI_COMM_WORLD || handle_ == MPI_COMM_NULL) return;
  int ended = 0;  // the program that calls the library may have finalised MPI already
  warn_unless_mpi_ok(MPI_Finalized(&ended), "freeing a communicator");
  if (ended == 0) warn_unless_mpi_ok(MPI_Comm_free(&handle_), "freeing a communicator");
}

Communicator Communicator::world() { return Communicator(MPI_COMM_WORLD); }

Communicator Communicator::copy_of(std::int64_t fortran_handle) {
  int ended = 0;
  int threads = 0;
  check_mpi(MPI_Finalized(&ended), "starting");
  if (mpi_has_started() && ended == 0) check_mpi(MPI_Query_thread(&threads), "starting");
  if (threads < MPI_THREAD_SERIALIZED) {
    throw InputError(
        "MPI is not running with threads, or is another MPI than Strata was built with. Start the same one, "
        "with MPI_THREAD_SERIALIZED or above");
  }
  MPI_Comm original = MPI_Comm_f2c(static_cast<MPI_Fint>(fortran_handle));
  if (original == MPI_COMM_NULL || original == MPI_Comm{})
    throw InputError("the communicator is null. Give one that this rank is in");
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(original, &copy), "joining the other ranks");
  check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN), "joining the other ranks");
  return Communicator(copy);
}

Communicator Communicator::split(Index colour) const {
  if (size_ == 1) return alone();
  // MPI_Comm_split() blocks, and would miss a failure notification. The ranks therefore meet first in a
  // reduction, which does not miss one.
  max(Index{0});
  MPI_Comm part = MPI_COMM_NULL;
  communicate("grouping ranks",
              [&] { return MPI_Comm_split(handle_, static_cast<int>(colour), rank_, &part); });
  return Communicator(part);
}

Communicator Communicator::node() const {
  if (size_ == 1) return alone();
  max(Index{0});
  MPI_Comm part = MPI_COMM_NULL;
  communicate("finding a node's ranks", [&] {
    return MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  });
  return Communicator(part);
}

void Communicator::collective_try(const std::function<void()>& work) const {
  std::string message;
  ExitStatus status = ExitStatus::done;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    status = exit_status_of(error);
  }
  const int reporter = reduced(status == ExitStatus::done ? size_ : rank_, MPI_INT, MPI_MIN, *this);
  if (reporter == size_) return;
  message = broadcast(message, reporter);
  throw CollectiveError(message,
                        static_cast<ExitStatus>(sum(rank_ == reporter ? static_cast<Index>(status) : 0)));
}

double Communicator::sum(double value) const { return reduced(value, MPI_DOUBLE, MPI_SUM, *this); }
double Communicator::max(double value) const { return reduced(value, MPI_DOUBLE, MPI_MAX, *this); }
Index Communicator::sum(Index value) const { return reduced(value, MPI_INT64_T, MPI_SUM, *this); }
Index Communicator::max(Index value) const { return reduced(value, MPI_INT64_T, MPI_MAX, *this); }

std::uint64_t Communicator::wrapping_sum(std::uint64_t value) const {
  return reduced(value, MPI_UINT64_T, MPI_SUM, *this);
}

template <class Real>
void Communicator::sum_array(std::span<Real> values, MPI_Datatype type) const {
  // MPI copies the data that it reduces, so short chunks also keep its own memory small.
  constexpr Index kReducedChunk = Index{1} << 20;
  constexpr const char* kDoing = "summing an array";
  if (size_ == 1) return;
  for_each_piece({0, count_of(values)}, kReducedChunk, [&](Range chunk) {
    Real* first = &values[chunk.first];
    const auto count = static_cast<int>(chunk.size());
    if (!FailureNotifier::is_active())
      return communicate(kDoing,
                         [&] { return MPI_Allreduce(MPI_IN_PLACE, first, count, type, MPI_SUM, handle_); });
    std::ranges::copy(completed(kDoing, std::vector(first, first + count),
                                [&](std::vector<Real>& copy, MPI_Request* request) {
                                  return MPI_Iallreduce(MPI_IN_PLACE, copy.data(), count, type, MPI_SUM,
                                                        handle_, request);
                                }),
                      first);
  });
}

template void Communicator::sum_array(std::span<float>, MPI_Datatype) const;
template void Communicator::sum_array(std::span<double>, MPI_Datatype) const;

std::string Communicator::broadcast(std::string text, int root) const {
  if (size_ == 1) return text;
  text.resize(sum(rank_ == root ? count_of(text) : 0));
  return completed("broadcasting", std::move(text), [&](std::string& letters, MPI_Request* request) {
    return MPI_Ibcast(letters.data(), static_cast<int>(letters.size()), MPI_CHAR, root, handle_, request);
  });
}

std::vector<Index> Communicator::gather_all(Index value) const {
  if (size_ == 1) return {value};
  return completed("gathering", std::vector(size_, value),
                   [&](std::vector<Index>& values, MPI_Request* request) {
                     return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values.data(), 1, MPI_INT64_T,
                                           handle_, request);
                   });
}

std::vector<std::string> Communicator::gather_all(const std::string& text) const {
  if (size_ == 1) return {text};
  const std::vector<Index> lengths = gather_all(count_of(text));
  const Index longest = std::ranges::max(lengths);
  const std::string joined =
      completed("gathering", std::string(longest * size_, ' ').replace(longest * rank_, text.size(), text),
                [&](std::string& letters, MPI_Request* request) {
                  return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, letters.data(),
                                        static_cast<int>(longest), MPI_CHAR, handle_, request);
                });
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(longest * rank, lengths[rank]);
  return texts;
}

void Communicator::exchange(const std::vector<Message>& sends, const std::vector<Message>& receives) const {
  constexpr const char* kDoing = "passing on slices";
  constexpr Index kLongestMessage = Index{1} << 30;
  constexpr int kTag = 0;
  std::vector<MPI_Request> requests;
  const auto start = [&](const std::vector<Message>& messages, auto call) {
    for (const Message& message : messages) {
      for_each_piece({0, count_of(message.bytes)}, kLongestMessage, [&](Range piece) {
        check_mpi(call(&message.bytes[piece.first], static_cast<int>(piece.size()), MPI_BYTE, message.peer,
                       kTag, handle_, &requests.emplace_back()),
                  kDoing);
      });
    }
  };
  start(receives, MPI_Irecv);
  start(sends, MPI_Isend);
  if (!requests.empty()) wait_for_peers(kDoing, requests);
}

void Communicator::abort(ExitStatus status) const {
  warn_unless_mpi_ok(MPI_Abort(handle_, static_cast<int>(status)), "stopping the other ranks");
  std::_Exit(static_cast<int>(status));
}

}  // namespace strata::internal
