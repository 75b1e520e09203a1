// NCCL on device buffers, in the back end's stream.
#include <nccl.h>

#include <cstring>
#include <iostream>
#include <thread>

#include "kernels/cuda/cuda_backend.hpp"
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
    const ncclResult_t status =
        std::uncaught_exceptions() > 0 ? ncclCommAbort(communicator) : ncclCommDestroy(communicator);
    if (status != ncclSuccess)
      std::cerr << "strata: warning: NCCL failed while ending: " << ncclGetErrorString(status) << '\n';
  }
};

class NcclTransport final : public Transport {
 public:
  NcclTransport(CudaBackend& backend, const Communicator& ranks) : stream_(backend.stream()) {
    ncclUniqueId id{};
    if (ranks.rank() == 0) check_nccl(ncclGetUniqueId(&id), "starting");
    std::memcpy(&id, ranks.broadcast({std::begin(id.internal), std::end(id.internal)}).data(), sizeof id);
    ncclComm_t communicator = nullptr;
    check_nccl(ncclCommInitRank(&communicator, ranks.size(), id, ranks.rank()), "connecting the GPUs");
    communicator_.reset(communicator);
  }

  void sum_in_place(float* values, Index count) override {
    complete([&](ncclComm_t communicator) {
      check_nccl(ncclAllReduce(values, values, count, ncclFloat, ncclSum, communicator, stream_),
                 "merging the volume");
    });
  }

  void exchange(std::span<const Swap> swaps) override {
    complete([&](ncclComm_t communicator) {
      check_nccl(ncclGroupStart(), "exchanging rows");
      for (const Swap& swap : swaps) {
        check_nccl(ncclSend(swap.outgoing, swap.count, ncclFloat, swap.peer, communicator, stream_),
                   "sending rows");
        check_nccl(ncclRecv(swap.incoming, swap.count, ncclFloat, swap.peer, communicator, stream_),
                   "receiving rows");
      }
      check_nccl(ncclGroupEnd(), "exchanging rows");
    });
  }

 private:
  /// A lost peer shows only as an asynchronous error, so the stream is polled and not waited on. On failure
  /// the communicator is aborted at once: freeing any memory would wait for its kernel.
  template <class Enqueue>
  void complete(Enqueue enqueue) {
    auto in_use = std::move(communicator_);
    enqueue(in_use.get());
    cudaError_t status = cudaErrorNotReady;
    while ((status = cudaStreamQuery(stream_)) == cudaErrorNotReady) {
      ncclResult_t error = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(in_use.get(), &error), "waiting for other ranks");
      check_nccl(error, "waiting for other ranks");
      std::this_thread::yield();
    }
    check(status, "waiting for other ranks");
    communicator_ = std::move(in_use);
  }

  cudaStream_t stream_;
  std::unique_ptr<ncclComm, EndCommunicator> communicator_;
};

}  // namespace

std::unique_ptr<Transport> make_nccl_transport(Backend& backend, const Communicator& ranks) {
  return std::make_unique<NcclTransport>(dynamic_cast<CudaBackend&>(backend), ranks);
}

}  // namespace strata
