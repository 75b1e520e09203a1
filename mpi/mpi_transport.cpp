// A Transport that uses MPI on host memory. Device arrays pass through a pinned host buffer, so MPI need not
// be CUDA-aware. Host arrays pass through it too while a FailureNotifier is active, because MPI may go on
// using the memory of an exchange that was abandoned.
#include "kernels/common/backend/buffer.hpp"
#include "mpi/failure_notifier.hpp"
#include "mpi/transport.hpp"

namespace strata::internal {
namespace {

/// Sending in chunks of this many floats keeps counts within MPI's 32 bits, and keeps the pinned buffer
/// small.
constexpr Index kChunk = Index{1} << 22;
constexpr Index kShortestSlot = Index{1} << 14;

template <class T>
std::span<T> chunk_of(std::span<T> values, Range chunk) {
  const Range held = intersection(chunk, {0, count_of(values)});
  return values.subspan(held.first, held.size());
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(Backend& backend, const Communicator& ranks)
      : ranks_(ranks),
        slot_length_(greater(kChunk / ranks.size(), kShortestSlot)),
        pinned_(std::make_unique<Buffer<float>>(
            backend, backend.computes_on_host() && !FailureNotifier::is_active() ? 0 : 2 * half_length(),
            Memory::transfer)) {}

  void sum_in_place(Queue& queue, std::span<float> values) override {
    for_each_piece({0, count_of(values)}, kChunk, [&](Range chunk) {
      float* on_host = stages() ? pinned_->data() : &values[chunk.first];
      if (stages()) queue.copy(on_host, &values[chunk.first], chunk.size());
      queue.synchronize();
      ranks_.sum_in_place({on_host, static_cast<std::size_t>(chunk.size())});
      if (stages()) queue.copy(&values[chunk.first], on_host, chunk.size());
    });
    queue.synchronize();
  }

 private:
  bool stages() const { return pinned_->size() > 0; }
  /// The pinned buffer has a slot for each peer in its outgoing half, and again in its incoming one.
  Index half_length() const { return slot_length_ * ranks_.size(); }

  void run_swaps(Queue& queue, std::span<const Swap> swaps) override {
    // Both ends of a swap must cut it into the same chunks, whatever other peers they have.
    const auto length = stages() ? slot_length_ : kChunk;
    Index longest = 0;
    for (const Swap& swap : swaps)
      longest = greater(longest, greater(count_of(swap.outgoing), count_of(swap.incoming)));
    for_each_piece({0, longest}, length, [&](Range chunk) {
      std::vector<Swap> chunks;
      for (const Swap& swap : swaps)
        chunks.push_back({swap.peer, chunk_of(swap.outgoing, chunk), chunk_of(swap.incoming, chunk)});
      stages() ? swap_through_host(queue, chunks) : swap_on_host(chunks);
    });
  }

  void swap_on_host(std::span<const Swap> swaps) {
    constexpr const char* kDoing = "exchanging rows or slices";
    std::vector<MPI_Request> requests;
    // A long message waits for its receiver's consent. Over TCP, consent that is asked for late would queue
    // behind the peer's own message, and the two directions would take turns. So the sends come first.
    for (const auto& [peer, outgoing, incoming] : swaps) {
      if (!outgoing.empty())
        check_mpi(MPI_Isend(outgoing.data(), static_cast<int>(outgoing.size()), MPI_FLOAT, peer, 0,
                            ranks_.handle(), &requests.emplace_back()),
                  kDoing);
    }
    for (const auto& [peer, outgoing, incoming] : swaps) {
      if (!incoming.empty())
        check_mpi(MPI_Irecv(incoming.data(), static_cast<int>(incoming.size()), MPI_FLOAT, peer, 0,
                            ranks_.handle(), &requests.emplace_back()),
                  kDoing);
    }
    Buffer<float>* lent = pinned_.release();  // leaked if the wait throws, since MPI may still use it
    wait_for_peers(kDoing, requests);
    pinned_.reset(lent);
  }

  void swap_through_host(Queue& queue, std::span<const Swap> swaps) {
    std::vector<Swap> staged;
    for (const Swap& swap : swaps) {
      float* slot = pinned_->data() + swap.peer * slot_length_;
      queue.copy(slot, swap.outgoing.data(), count_of(swap.outgoing));
      staged.push_back(
          {swap.peer, {slot, swap.outgoing.size()}, {slot + half_length(), swap.incoming.size()}});
    }
    queue.synchronize();
    swap_on_host(staged);
    for (std::size_t i = 0; i < swaps.size(); ++i)
      queue.copy(swaps[i].incoming.data(), staged[i].incoming.data(), count_of(swaps[i].incoming));
    queue.synchronize();
  }

  const Communicator& ranks_;
  Index slot_length_;
  std::unique_ptr<Buffer<float>> pinned_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks) {
  return std::make_unique<MpiTransport>(backend, ranks);
}

}  // namespace strata::internal
