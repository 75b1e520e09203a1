#include "mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>

namespace strata {
namespace {

template <class T>
T reduced(T value, MPI_Datatype type, MPI_Op operation, MPI_Comm communicator) {
  communicate("combining a number",
              [&] { return MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, communicator); });
  return value;
}

void warn_unless_ok(int status, const char* doing) {
  if (status != MPI_SUCCESS) std::cerr << "strata: warning: MPI failed while " << doing << '\n';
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

MpiSession::MpiSession() {
  const auto by_default = [](const char* name, const char* value) {
    if (setenv(name, value, 0) != 0) throw RunError("cannot set the environment");
  };
  // Started without a launcher, Open MPI would spawn a daemon and look for networks and accelerators. One
  // rank has no use for them, and they take longer than a small reconstruction.
  by_default("OMPI_MCA_ess_singleton_isolated", "1");
  const std::array launchers{"PMIX_RANK",    "PMI_RANK",   "PMI_FD", "OMPI_COMM_WORLD_SIZE",
                             "SLURM_PROCID", "FLUX_JOB_ID"};
  if (std::ranges::none_of(launchers, [](const char* name) { return std::getenv(name) != nullptr; })) {
    by_default("OMPI_MCA_pml", "ob1");
    by_default("OMPI_MCA_btl", "self");
    by_default("HWLOC_PLUGINS_PATH", "");
    // All lone ranks of a user would share one, and each remove it under the others as it ends.
    by_default("OMPI_MCA_orte_create_session_dirs", "0");
  }
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), "starting");
  if (provided < MPI_THREAD_SERIALIZED)
    throw RunError("this MPI cannot be called from a second thread. Use one built with threads");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "starting");
  watchdog_ = start_watchdog(Communicator::world().rank());
}

MpiSession::~MpiSession() {
  const PeerWait wait("ending");
  warn_unless_ok(MPI_Finalize(), "ending");
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  check_mpi(MPI_Comm_rank(handle, &rank_), "asking for the rank");
  check_mpi(MPI_Comm_size(handle, &size_), "counting ranks");
}

Communicator::~Communicator() {
  if (handle_ != MPI_COMM_WORLD) warn_unless_ok(MPI_Comm_free(&handle_), "freeing a communicator");
}

Communicator Communicator::world() { return Communicator(MPI_COMM_WORLD); }

Communicator Communicator::split(Index colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  communicate("grouping ranks",
              [&] { return MPI_Comm_split(handle_, static_cast<int>(colour), rank_, &part); });
  return Communicator(part);
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  communicate("finding a node's ranks", [&] {
    return MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
  });
  return Communicator(part);
}

void Communicator::agree(const std::function<void()>& work) const {
  std::string message;
  ExitStatus status = ExitStatus::done;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    status = exit_status_of(error);
  }
  const int speaker = reduced(status == ExitStatus::done ? size_ : rank_, MPI_INT, MPI_MIN, handle_);
  if (speaker == size_) return;
  message = broadcast(message, speaker);
  throw AgreedError(message, static_cast<ExitStatus>(sum(rank_ == speaker ? static_cast<Index>(status) : 0)));
}

double Communicator::sum(double value) const { return reduced(value, MPI_DOUBLE, MPI_SUM, handle_); }
double Communicator::max(double value) const { return reduced(value, MPI_DOUBLE, MPI_MAX, handle_); }
Index Communicator::sum(Index value) const { return reduced(value, MPI_INT64_T, MPI_SUM, handle_); }
Index Communicator::max(Index value) const { return reduced(value, MPI_INT64_T, MPI_MAX, handle_); }

std::uint64_t Communicator::wrapping_sum(std::uint64_t value) const {
  return reduced(value, MPI_UINT64_T, MPI_SUM, handle_);
}

void Communicator::sum_in_place(std::span<float> values) const {
  // MPI copies what it reduces, so short pieces also keep its own memory small.
  constexpr Index kReducedPiece = Index{1} << 20;
  for_each_piece({0, count_of(values)}, kReducedPiece, [&](Range piece) {
    communicate("summing an array", [&] {
      return MPI_Allreduce(MPI_IN_PLACE, &values[piece.first], static_cast<int>(piece.size()), MPI_FLOAT,
                           MPI_SUM, handle_);
    });
  });
}

std::string Communicator::broadcast(std::string text, int root) const {
  text.resize(sum(rank_ == root ? count_of(text) : 0));
  communicate("broadcasting",
              [&] { return MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, root, handle_); });
  return text;
}

std::vector<Index> Communicator::gather_all(Index value) const {
  std::vector<Index> values(size_);
  communicate("gathering",
              [&] { return MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, handle_); });
  return values;
}

std::vector<std::string> Communicator::gather_all(const std::string& text) const {
  const int own_length = static_cast<int>(text.size());
  const std::vector<Index> all_lengths = gather_all(count_of(text));
  const std::vector<int> lengths(all_lengths.begin(), all_lengths.end());
  std::vector<int> starts{0};
  for (const int length : lengths) starts.push_back(starts.back() + length);
  std::string joined(starts.back(), '\0');
  communicate("gathering", [&] {
    return MPI_Allgatherv(text.data(), own_length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                          MPI_CHAR, handle_);
  });
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

void Communicator::abort(ExitStatus status) const {
  warn_unless_ok(MPI_Abort(handle_, static_cast<int>(status)), "stopping the other ranks");
  std::_Exit(static_cast<int>(status));
}

}  // namespace strata
