// A Transport that uses NCCL on device buffers, in the stream of a side queue. No NCCL call blocks, so a rank
// can stop waiting for a peer that has failed.
#include <dlfcn.h>
#include <nccl.h>

#include <cstring>
#include <iostream>
#include <thread>

#include "core/interrupt.hpp"
#include "kernels/common/backend/buffer.hpp"
#include "kernels/cuda/cuda_backend.hpp"
#include "mpi/failure_notifier.hpp"
#include "mpi/transport.hpp"

namespace strata::internal {
namespace {

/// NCCL is loaded when it is first used. A process holds only one library of that name, and PyTorch cannot be
/// imported once an older one than its own has been loaded.
void* nccl_symbol(const char* name) {
  static void* const library = dlopen("libnccl.so.2", RTLD_NOW);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) {
    throw RunError(
        "cannot load {} from libnccl.so.2. Put NCCL's folder in LD_LIBRARY_PATH, or give <<transport=mpi>>",
        name);
  }
  return symbol;
}

struct NcclFunctions {
#define STRATA_NCCL_FUNCTION(name) \
  decltype(&::name) const name = reinterpret_cast<decltype(&::name)>(nccl_symbol(#name))
  STRATA_NCCL_FUNCTION(ncclAllReduce);
  STRATA_NCCL_FUNCTION(ncclCommAbort);
  STRATA_NCCL_FUNCTION(ncclCommDestroy);
  STRATA_NCCL_FUNCTION(ncclCommGetAsyncError);
  STRATA_NCCL_FUNCTION(ncclCommInitRankConfig);
  STRATA_NCCL_FUNCTION(ncclGetErrorString);
  STRATA_NCCL_FUNCTION(ncclGetUniqueId);
  STRATA_NCCL_FUNCTION(ncclGroupEnd);
  STRATA_NCCL_FUNCTION(ncclGroupStart);
  STRATA_NCCL_FUNCTION(ncclRecv);
  STRATA_NCCL_FUNCTION(ncclSend);
#undef STRATA_NCCL_FUNCTION
};

const NcclFunctions& nccl() {
  static const NcclFunctions functions;
  return functions;
}

/// A rank that fails closes its NCCL links before it tells the others why. Its reason is the one to report.
void await_reason_of_peer() {
  constexpr double kLongestSeconds = 5;
  for (const Stopwatch waited; FailureNotifier::is_active() && waited.seconds() < kLongestSeconds;) {
    FailureNotifier::throw_if_notified();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void check_nccl(ncclResult_t status, const char* doing) {
  if (status == ncclRemoteError) await_reason_of_peer();
  if (status != ncclSuccess && status != ncclInProgress) {
    throw RunError(
        "NCCL failed while {}: {}. NCCL_DEBUG=WARN shows more, and <<transport=mpi>> does without NCCL",
        doing, nccl().ncclGetErrorString(status));
  }
}

struct EndCommunicator {
  void operator()(ncclComm_t communicator) const {
    // ncclCommDestroy() waits for the peers, which may never arrive once this rank has failed.
    const PeerWait wait("disconnecting the GPUs");
    const ncclResult_t status = std::uncaught_exceptions() > 0 ? nccl().ncclCommAbort(communicator)
                                                               : nccl().ncclCommDestroy(communicator);
    if (status != ncclSuccess)
      std::cerr << "strata: warning: NCCL failed while ending: " << nccl().ncclGetErrorString(status) << '\n';
  }
};

constexpr const char* kConnecting = "connecting the GPUs";

/// Waits until NCCL has completed its last call and `is_done` returns true. A lost peer shows only as an
/// asynchronous error, as a failure notification from another rank, or as a missed deadline.
template <class Condition>
void await(ncclComm_t communicator, PeerWait& wait, Condition is_done) {
  for (;;) {
    ncclResult_t state = ncclSuccess;
    check_nccl(nccl().ncclCommGetAsyncError(communicator, &state), wait.doing());
    check_nccl(state, wait.doing());
    if (state == ncclSuccess && is_done()) return;
    FailureNotifier::throw_if_notified();
    wait.check_deadline();
    check_interrupt();
    std::this_thread::yield();
  }
}

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(const Communicator& ranks) {
    ncclUniqueId id{};
    if (ranks.rank() == 0) check_nccl(nccl().ncclGetUniqueId(&id), "starting");
    std::memcpy(&id, ranks.broadcast({std::begin(id.internal), std::end(id.internal)}).data(), sizeof id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    config.maxCTAs = kNcclChannels;
    ncclComm_t communicator = nullptr;
    PeerWait wait(kConnecting);
    const ncclResult_t status =
        nccl().ncclCommInitRankConfig(&communicator, ranks.size(), id, ranks.rank(), &config);
    communicator_.reset(communicator);
    check_nccl(status, kConnecting);
    await(communicator, wait, [] { return true; });
  }

  void connect(Backend& backend, std::span<const int> peers) override {
    if (peers.empty()) return;
    const auto queue = backend.make_side_queue();
    Buffer<float> zeros = zeros_in(backend, *queue, 2 * count_of(peers));
    std::vector<Swap> swaps;
    for (const int peer : peers) {
      float* pair = zeros.data() + 2 * swaps.size();
      swaps.push_back({peer, {pair, 1}, {pair + 1, 1}});
    }
    send_and_receive(*queue, swaps, kConnecting);
  }

  void connect_sums(Backend& backend, Index largest) override {
    // NCCL chooses its algorithm by the size of a sum, and connects each algorithm when it is first chosen.
    constexpr Index kLargestTried = Index{1} << 26;
    constexpr Index kStep = 8;
    const auto queue = backend.make_side_queue();
    Buffer<float> zeros = zeros_in(backend, *queue, lesser(largest, kLargestTried));
    for (Index count = zeros.size(); count > 0; count /= kStep)
      sum(*queue, std::span(zeros.data(), count), kConnecting);
  }

  void sum_in_place(Queue& queue, std::span<float> values) override {
    sum(queue, values, "adding up an array");
  }

 private:
  void run_swaps(Queue& queue, std::span<const Swap> swaps) override {
    send_and_receive(queue, swaps, "exchanging rows or slices");
  }

  static Buffer<float> zeros_in(Backend& backend, Queue& queue, Index count) {
    Buffer<float> zeros(backend, count);
    fill(queue, zeros.data(), {1, 1, count}, 0);
    return zeros;
  }

  void sum(Queue& queue, std::span<float> values, const char* doing) {
    complete(queue, doing, [&](ncclComm_t communicator, cudaStream_t stream) {
      check_nccl(nccl().ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat, ncclSum,
                                      communicator, stream),
                 doing);
    });
  }

  void send_and_receive(Queue& queue, std::span<const Swap> swaps, const char* doing) {
    complete(queue, doing, [&](ncclComm_t communicator, cudaStream_t stream) {
      check_nccl(nccl().ncclGroupStart(), doing);
      // A group that was left open would absorb this thread's later NCCL calls, so it is ended even after an
      // error.
      ncclResult_t status = ncclSuccess;
      for (const auto& [peer, outgoing, incoming] : swaps) {
        if (status == ncclSuccess && !outgoing.empty())
          status = nccl().ncclSend(outgoing.data(), outgoing.size(), ncclFloat, peer, communicator, stream);
        if (status == ncclSuccess && !incoming.empty())
          status = nccl().ncclRecv(incoming.data(), incoming.size(), ncclFloat, peer, communicator, stream);
      }
      const ncclResult_t ended = nccl().ncclGroupEnd();
      check_nccl(status, doing);
      check_nccl(ended, doing);
    });
  }

  /// Calls `enqueue` and waits for its work. On failure the communicator is aborted at once, because freeing
  /// any device memory would otherwise wait for its kernel.
  template <class Enqueue>
  void complete(Queue& queue, const char* doing, Enqueue enqueue) {
    PeerWait wait(doing);
    cudaStream_t stream = dynamic_cast<CudaQueue&>(queue).stream();
    auto in_use = std::move(communicator_);
    enqueue(in_use.get(), stream);
    cudaError_t status = cudaErrorNotReady;
    await(in_use.get(), wait, [&] { return (status = cudaStreamQuery(stream)) != cudaErrorNotReady; });
    check(status, doing);
    communicator_ = std::move(in_use);
  }

  std::unique_ptr<ncclComm, EndCommunicator> communicator_;
};

}  // namespace

std::unique_ptr<Transport> make_nccl_transport(const Communicator& ranks) {
  return std::make_unique<NcclTransport>(ranks);
}

}  // namespace strata::internal
