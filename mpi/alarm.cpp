#include "mpi/alarm.hpp"

#include <list>

#include "mpi/communicator.hpp"

namespace strata {
namespace {

constexpr const char* kAlarming = "telling of a failure";

Alarm* armed = nullptr;

}  // namespace

Alarm::Alarm(MPI_Comm ranks) {
  check_mpi(MPI_Comm_dup(ranks, &line_), "joining the other ranks");
  armed = this;
}

Alarm::~Alarm() {
  armed = nullptr;
  // A message may be left on a line that has rung, and would reach the next one to get its number.
  if (!has_rung_) warn_unless_mpi_ok(MPI_Comm_free(&line_), "freeing a communicator");
}

void Alarm::raise(const std::string& message, ExitStatus status) {
  static std::list<std::string> sent;  // nobody may ever receive them
  has_rung_ = true;
  int own = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(line_, &own), kAlarming);
  check_mpi(MPI_Comm_size(line_, &size), kAlarming);
  // Short messages leave at once, without the sender's further help.
  constexpr std::size_t kLongest = 1000;
  const std::string& text = sent.emplace_back(fmt::format("rank {}: {}", own, message).substr(0, kLongest));
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank, static_cast<int>(status),
                        line_, &request),
              kAlarming);
    check_mpi(MPI_Request_free(&request), kAlarming);
  }
}

bool Alarm::is_armed() { return armed != nullptr; }

void Alarm::heed() {
  if (armed == nullptr) return;
  int found = 0;
  MPI_Status status{};
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, armed->line_, &found, &status), kAlarming);
  if (found == 0) return;
  armed->has_rung_ = true;
  int length = 0;
  check_mpi(MPI_Get_count(&status, MPI_CHAR, &length), kAlarming);
  std::string text(length, ' ');
  check_mpi(MPI_Recv(text.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, armed->line_,
                     MPI_STATUS_IGNORE),
            kAlarming);
  throw AgreedError(text, static_cast<ExitStatus>(status.MPI_TAG));
}

void wait_for_peers(const char* doing, std::span<MPI_Request> requests) {
  const PeerWait wait(doing);
  for (;;) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
              doing);
    if (done != 0) return;
    Alarm::heed();
    std::this_thread::sleep_for(std::chrono::microseconds(1));
  }
}

}  // namespace strata
