#include "mpi/failure_notifier.hpp"

#include <list>

#include "mpi/communicator.hpp"

namespace strata::internal {
namespace {

constexpr const char* kNotifying = "telling of a failure";

FailureNotifier* active = nullptr;
std::vector<const std::function<void()>*> chores;

}  // namespace

FailureNotifier::FailureNotifier(MPI_Comm ranks) {
  check_mpi(MPI_Comm_dup(ranks, &channel_), "joining the other ranks");
  active = this;
}

FailureNotifier::~FailureNotifier() {
  active = nullptr;
  // After a notification, an unreceived message may remain on the channel. If the channel were freed, a later
  // communicator could reuse its identity and receive that message.
  if (!has_notified_) warn_unless_mpi_ok(MPI_Comm_free(&channel_), "freeing a communicator");
}

void FailureNotifier::raise(const std::string& message, ExitStatus status) {
  static std::list<std::string> sent;  // kept for ever, since the sends may never complete
  has_notified_ = true;
  int own = 0;
  int size = 0;
  check_mpi(MPI_Comm_rank(channel_, &own), kNotifying);
  check_mpi(MPI_Comm_size(channel_, &size), kNotifying);
  // MPI sends a short message at once, without further calls by the sender.
  constexpr std::size_t kLongest = 1000;
  const std::string& text = sent.emplace_back(fmt::format("rank {}: {}", own, message).substr(0, kLongest));
  for (int rank = 0; rank < size; ++rank) {
    if (rank == own) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Isend(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank, static_cast<int>(status),
                        channel_, &request),
              kNotifying);
    check_mpi(MPI_Request_free(&request), kNotifying);
  }
}

bool FailureNotifier::is_active() { return active != nullptr; }

void FailureNotifier::throw_if_notified() {
  if (active == nullptr) return;
  int found = 0;
  MPI_Status status{};
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, active->channel_, &found, &status), kNotifying);
  if (found == 0) return;
  active->has_notified_ = true;
  int length = 0;
  check_mpi(MPI_Get_count(&status, MPI_CHAR, &length), kNotifying);
  std::string text(length, ' ');
  check_mpi(MPI_Recv(text.data(), length, MPI_CHAR, status.MPI_SOURCE, status.MPI_TAG, active->channel_,
                     MPI_STATUS_IGNORE),
            kNotifying);
  throw CollectiveError(text, static_cast<ExitStatus>(status.MPI_TAG));
}

WhileWaiting::WhileWaiting(std::function<void()> chore) : chore_(std::move(chore)) {
  chores.push_back(&chore_);
}

WhileWaiting::~WhileWaiting() { std::erase(chores, &chore_); }

void wait_for_peers(const char* doing, std::span<MPI_Request> requests) {
  const PeerWait wait(doing);
  for (;;) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE),
              doing);
    if (done != 0) return;
    FailureNotifier::throw_if_notified();
    for (const auto* chore : chores) (*chore)();
    std::this_thread::sleep_for(std::chrono::microseconds(1));
  }
}

}  // namespace strata::internal
