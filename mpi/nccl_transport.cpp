// NCCL on device buffers, in a side queue's stream.
#include <nccl.h>

#include <cstring>
#include <iostream>
#include <thread>

#include "kernels/cuda/cuda_backend.hpp"
#include "mpi/alarm.hpp"
#include "mpi/transport.hpp"

namespace strata {
namespace {

void check_nccl(ncclResult_t status, const char* doing) {
  if (status != ncclSuccess) {
    throw RunError(
        "NCCL failed while {}: {}. NCCL_DEBUG=WARN shows more, and --transport mpi does without NCCL", doing,
        ncclGetErrorString(status));
  }
}

struct EndCommunicator {
  void operator()(ncclComm_t communicator) const {
    // An orderly end waits for the peers, which may never come once this rank has failed.
    const PeerWait wait("disconnecting the GPUs");
    const ncclResult_t status =
        std::uncaught_exceptions() > 0 ? ncclCommAbort(communicator) : ncclCommDestroy(communicator);
    if (status != ncclSuccess)
      std::cerr << "strata: warning: NCCL failed while ending: " << ncclGetErrorString(status) << '\n';
  }
};

class NcclTransport final : public Transport {
 public:
  explicit NcclTransport(const Communicator& ranks) : Transport(ranks.size()) {
    ncclUniqueId id{};
    if (ranks.rank() == 0) check_nccl(ncclGetUniqueId(&id), "starting");
    std::memcpy(&id, ranks.broadcast({std::begin(id.internal), std::end(id.internal)}).data(), sizeof id);
    ncclComm_t communicator = nullptr;
    const PeerWait wait("connecting the GPUs");
    check_nccl(ncclCommInitRank(&communicator, ranks.size(), id, ranks.rank()), "connecting the GPUs");
    communicator_.reset(communicator);
  }

 private:
  void run_sum(Queue& queue, std::span<float> values) override {
    complete(queue, "merging the volume", [&](ncclComm_t communicator, cudaStream_t stream) {
      check_nccl(ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat, ncclSum, communicator,
                               stream),
                 "merging the volume");
    });
  }

  void run_swaps(Queue& queue, std::span<const Swap> swaps) override {
    complete(queue, "exchanging rows", [&](ncclComm_t communicator, cudaStream_t stream) {
      check_nccl(ncclGroupStart(), "exchanging rows");
      for (const auto& [peer, outgoing, incoming] : swaps) {
        if (!outgoing.empty())
          check_nccl(ncclSend(outgoing.data(), outgoing.size(), ncclFloat, peer, communicator, stream),
                     "sending rows");
        if (!incoming.empty())
          check_nccl(ncclRecv(incoming.data(), incoming.size(), ncclFloat, peer, communicator, stream),
                     "receiving rows");
      }
      check_nccl(ncclGroupEnd(), "exchanging rows");
    });
  }

  /// A lost peer shows only as an asynchronous error, so the stream is polled and not waited on. On failure
  /// the communicator is aborted at once: freeing any memory would wait for its kernel.
  template <class Enqueue>
  void complete(Queue& queue, const char* doing, Enqueue enqueue) {
    const PeerWait wait(doing);
    cudaStream_t stream = dynamic_cast<CudaQueue&>(queue).stream();
    auto in_use = std::move(communicator_);
    enqueue(in_use.get(), stream);
    cudaError_t status = cudaErrorNotReady;
    while ((status = cudaStreamQuery(stream)) == cudaErrorNotReady) {
      ncclResult_t error = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(in_use.get(), &error), doing);
      check_nccl(error, doing);
      Alarm::heed();
      std::this_thread::yield();
    }
    check(status, doing);
    communicator_ = std::move(in_use);
  }

  std::unique_ptr<ncclComm, EndCommunicator> communicator_;
};

}  // namespace

std::unique_ptr<Transport> make_nccl_transport(const Communicator& ranks) {
  return std::make_unique<NcclTransport>(ranks);
}

}  // namespace strata
