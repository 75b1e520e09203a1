// MPI on host memory. Device arrays pass through a pinned buffer, so MPI need not be CUDA-aware. So do those
// of an exchange that an alarm may cut short.
#include "kernels/common/buffer.hpp"
#include "mpi/alarm.hpp"
#include "mpi/transport.hpp"

namespace strata {
namespace {

/// Pieces keep counts within MPI's 32 bits, and the pinned buffer small.
constexpr Index kPiece = Index{1} << 22;

template <class T>
std::span<T> piece_of(std::span<T> values, Range piece) {
  const Range held = intersection(piece, {0, count_of(values)});
  return values.subspan(held.first, held.size());
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(Backend& backend, const Communicator& ranks)
      : Transport(ranks.size()),
        ranks_(ranks),
        pinned_(std::make_unique<Buffer<float>>(
            backend, backend.computes_on_host() && !Alarm::is_armed() ? 0 : 2 * kPiece, Memory::transfer)) {}

 private:
  bool stages() const { return pinned_->size() > 0; }

  void run_sum(Queue& queue, std::span<float> values) override {
    for_each_piece({0, count_of(values)}, kPiece, [&](Range piece) {
      float* on_host = stages() ? pinned_->data() : &values[piece.first];
      if (stages()) queue.copy(on_host, &values[piece.first], piece.size());
      queue.synchronize();
      ranks_.sum_in_place({on_host, static_cast<std::size_t>(piece.size())});
      if (stages()) queue.copy(&values[piece.first], on_host, piece.size());
    });
    queue.synchronize();
  }

  void run_swaps(Queue& queue, std::span<const Swap> swaps) override {
    // Both ends of a swap must cut it alike, whatever other peers they have.
    const auto length = stages() ? greater<Index>(1, kPiece / ranks_.size()) : kPiece;
    Index longest = 0;
    for (const Swap& swap : swaps)
      longest = greater(longest, greater(count_of(swap.outgoing), count_of(swap.incoming)));
    for_each_piece({0, longest}, length, [&](Range piece) {
      std::vector<Swap> pieces;
      for (const Swap& swap : swaps)
        pieces.push_back({swap.peer, piece_of(swap.outgoing, piece), piece_of(swap.incoming, piece)});
      stages() ? swap_through_host(queue, pieces, length) : swap_on_host(pieces);
    });
  }

  void swap_on_host(std::span<const Swap> swaps) {
    constexpr const char* kDoing = "exchanging rows";
    std::vector<MPI_Request> requests;
    for (const auto& [peer, outgoing, incoming] : swaps) {
      if (!incoming.empty())
        check_mpi(MPI_Irecv(incoming.data(), static_cast<int>(incoming.size()), MPI_FLOAT, peer, 0,
                            ranks_.handle(), &requests.emplace_back()),
                  kDoing);
      if (!outgoing.empty())
        check_mpi(MPI_Isend(outgoing.data(), static_cast<int>(outgoing.size()), MPI_FLOAT, peer, 0,
                            ranks_.handle(), &requests.emplace_back()),
                  kDoing);
    }
    Buffer<float>* lent = pinned_.release();  // for good, if the wait is given up
    wait_for_peers(kDoing, requests);
    pinned_.reset(lent);
  }

  void swap_through_host(Queue& queue, std::span<const Swap> swaps, Index slot_length) {
    std::vector<Swap> staged;
    for (const Swap& swap : swaps) {
      float* slot = pinned_->data() + swap.peer * slot_length;
      queue.copy(slot, swap.outgoing.data(), count_of(swap.outgoing));
      staged.push_back({swap.peer, {slot, swap.outgoing.size()}, {slot + kPiece, swap.incoming.size()}});
    }
    queue.synchronize();
    swap_on_host(staged);
    for (std::size_t i = 0; i < swaps.size(); ++i)
      queue.copy(swaps[i].incoming.data(), staged[i].incoming.data(), count_of(swaps[i].incoming));
    queue.synchronize();
  }

  const Communicator& ranks_;
  std::unique_ptr<Buffer<float>> pinned_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks) {
  return std::make_unique<MpiTransport>(backend, ranks);
}

}  // namespace strata
