#include "mpi/communicator.hpp"

#include <array>
#include <cstdlib>
#include <iostream>

namespace strata {
namespace {

template <class T>
T reduced(T value, MPI_Datatype type, MPI_Op operation, MPI_Comm communicator) {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, communicator), "combining a number");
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
  // Started without a launcher, Open MPI 4 would otherwise spawn a daemon that one rank has no use for.
  if (setenv("OMPI_MCA_ess_singleton_isolated", "1", 0) != 0) throw RunError("cannot set the environment");
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "starting");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "starting");
}

MpiSession::~MpiSession() { warn_unless_ok(MPI_Finalize(), "ending"); }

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
  check_mpi(MPI_Comm_split(handle_, static_cast<int>(colour), rank_, &part), "grouping ranks");
  return Communicator(part);
}

Communicator Communicator::node() const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part),
            "finding a node's ranks");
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

void Communicator::sum_in_place(std::span<float> values) const {
  // MPI copies what it reduces, so short pieces also keep its own memory small.
  constexpr Index kReducedPiece = Index{1} << 20;
  for_each_piece({0, count_of(values)}, kReducedPiece, [&](Range piece) {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &values[piece.first], static_cast<int>(piece.size()), MPI_FLOAT,
                            MPI_SUM, handle_),
              "summing an array");
  });
}

std::string Communicator::broadcast(std::string text, int root) const {
  text.resize(sum(rank_ == root ? count_of(text) : 0));
  check_mpi(MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, root, handle_), "broadcasting");
  return text;
}

std::vector<std::string> Communicator::gather_all(const std::string& text) const {
  const int own_length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  check_mpi(MPI_Allgather(&own_length, 1, MPI_INT, lengths.data(), 1, MPI_INT, handle_), "gathering");
  std::vector<int> starts{0};
  for (const int length : lengths) starts.push_back(starts.back() + length);
  std::string joined(starts.back(), '\0');
  check_mpi(MPI_Allgatherv(text.data(), own_length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                           MPI_CHAR, handle_),
            "gathering");
  std::vector<std::string> texts(size_);
  for (int rank = 0; rank < size_; ++rank) texts[rank] = joined.substr(starts[rank], lengths[rank]);
  return texts;
}

void Communicator::abort(ExitStatus status) const {
  warn_unless_ok(MPI_Abort(handle_, static_cast<int>(status)), "stopping the other ranks");
  std::_Exit(static_cast<int>(status));
}

}  // namespace strata
