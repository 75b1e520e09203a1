// MPI on host memory. Device arrays pass through a pinned buffer, so MPI need not be CUDA-aware.
#include <thread>

#include "kernels/common/buffer.hpp"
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
        pinned_(backend, backend.computes_on_host() ? 0 : 2 * kPiece, Memory::transfer) {}

 private:
  bool stages() const { return pinned_.size() > 0; }

  void run_sum(Queue& queue, std::span<float> values) override {
    for_each_piece({0, count_of(values)}, kPiece, [&](Range piece) {
      float* on_host = stages() ? pinned_.data() : &values[piece.first];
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
    communicate("exchanging rows", [&] {
      std::vector<MPI_Request> requests;
      int status = MPI_SUCCESS;
      for (const Swap& swap : swaps) {
        if (status == MPI_SUCCESS && !swap.incoming.empty()) {
          status = MPI_Irecv(swap.incoming.data(), static_cast<int>(swap.incoming.size()), MPI_FLOAT,
                             swap.peer, 0, ranks_.handle(), &requests.emplace_back());
        }
        if (status == MPI_SUCCESS && !swap.outgoing.empty()) {
          status = MPI_Isend(swap.outgoing.data(), static_cast<int>(swap.outgoing.size()), MPI_FLOAT,
                             swap.peer, 0, ranks_.handle(), &requests.emplace_back());
        }
      }
      // MPI_Waitall would spin, on a core that this rank's projector may be using.
      for (int done = 0; status == MPI_SUCCESS && done == 0;) {
        status = MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
        if (done == 0) std::this_thread::sleep_for(std::chrono::microseconds(1));
      }
      return status;
    });
  }

  void swap_through_host(Queue& queue, std::span<const Swap> swaps, Index slot_length) {
    std::vector<Swap> staged;
    for (const Swap& swap : swaps) {
      float* slot = pinned_.data() + swap.peer * slot_length;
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
  Buffer<float> pinned_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks) {
  return std::make_unique<MpiTransport>(backend, ranks);
}

}  // namespace strata
