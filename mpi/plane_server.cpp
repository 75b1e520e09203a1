#include "mpi/plane_server.hpp"

#include <algorithm>
#include <sstream>

#include "operators/array.hpp"

namespace strata::internal {
namespace {

constexpr const char* kPassing = "passing on views or slices";
constexpr int kRequestTag = 0;
constexpr int kAnswerTag = 1;
constexpr Index kLongestAnswer = Index{1} << 22;

}  // namespace

PlaneServer::PlaneServer(const Communicator& ranks, Queue& queue, std::vector<Held> held, Index columns)
    : channel_(ranks.split(0)), queue_(queue), held_(std::move(held)), columns_(columns), serving_([this] {
        serve();
      }) {
  std::string own;
  for (const Held& some : held_)
    own += fmt::format("{} {} ", some.first, some.first + some.values.extent.planes);
  const std::vector<std::string> all = channel_.gather_all(own);
  for (int rank = 0; rank < channel_.size(); ++rank) {
    std::istringstream numbers(all[rank]);
    for (Range planes; numbers >> planes.first >> planes.end;) holders_.emplace_back(planes, rank);
  }
}

PlaneServer::~PlaneServer() {
  if (std::uncaught_exceptions() > 0) {
    static std::list<Transit> abandoned;  // kept for ever, since MPI may still use them
    abandoned.splice(abandoned.end(), fetching_);
    abandoned.splice(abandoned.end(), answering_);
  }
  for (Transit& answer : answering_)
    warn_unless_mpi_ok(MPI_Wait(answer.handles.data(), MPI_STATUS_IGNORE), kPassing);
}

void PlaneServer::read(Range planes, Range rows, float* to) {
  const Block wanted{planes, rows};
  for (const auto& [held, rank] : holders_) {
    for (const Block& block : split_block({intersection(held, planes), rows}, columns_, kLongestAnswer)) {
      float* part = to + wanted.offset_of(block, columns_);
      rank == channel_.rank() ? read_own({block.planes, block.rows}, part)
                              : fetch(rank, {block.planes, block.rows}, part);
    }
  }
}

void PlaneServer::read_own(const Request& request, float* to) {
  const auto found = std::ranges::find_if(held_, [&](const Held& some) {
    return Range{0, some.values.extent.planes}.contains(request.planes.first - some.first);
  });
  found->values.part(request.planes.shifted(-found->first), request.rows).copy_to_host(queue_, to);
}

void PlaneServer::fetch(int rank, const Request& request, float* to) {
  Transit& transit = fetching_.emplace_back(
      Transit{request, std::vector<float>(request.planes.size() * request.rows.size() * columns_)});
  check_mpi(MPI_Irecv(transit.values.data(), static_cast<int>(transit.values.size()), MPI_FLOAT, rank,
                      kAnswerTag, channel_.handle(), &transit.handles.front()),
            kPassing);
  check_mpi(MPI_Isend(&transit.request, sizeof(Request), MPI_BYTE, rank, kRequestTag, channel_.handle(),
                      &transit.handles.back()),
            kPassing);
  wait_for_peers(kPassing, transit.handles);
  std::ranges::copy(transit.values, to);
  fetching_.pop_back();
}

void PlaneServer::serve() {
  if (channel_.size() == 1) return;
  answering_.remove_if([](const Transit& answer) { return answer.handles.front() == MPI_REQUEST_NULL; });
  int is_true = 0;
  for (Transit& answer : answering_)
    check_mpi(MPI_Test(answer.handles.data(), &is_true, MPI_STATUS_IGNORE), kPassing);
  // A few answers at a time bound the memory, however many ranks ask.
  constexpr std::size_t kMostAnswers = 4;
  if (answering_.size() >= kMostAnswers) return;
  MPI_Status status{};
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, kRequestTag, channel_.handle(), &is_true, &status), kPassing);
  if (is_true == 0) return;
  Transit& answer = answering_.emplace_back();
  const Request& request = answer.request;
  check_mpi(MPI_Recv(&answer.request, sizeof(Request), MPI_BYTE, status.MPI_SOURCE, kRequestTag,
                     channel_.handle(), MPI_STATUS_IGNORE),
            kPassing);
  answer.values.resize(request.planes.size() * request.rows.size() * columns_);
  read_own(request, answer.values.data());
  check_mpi(MPI_Isend(answer.values.data(), static_cast<int>(answer.values.size()), MPI_FLOAT,
                      status.MPI_SOURCE, kAnswerTag, channel_.handle(), answer.handles.data()),
            kPassing);
}

}  // namespace strata::internal
