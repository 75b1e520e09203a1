// MPI on host memory. Device arrays pass through a pinned buffer, so MPI need not be CUDA-aware.
#include "kernels/common/buffer.hpp"
#include "mpi/transport.hpp"

namespace strata {
namespace {

/// Pieces keep counts within MPI's 32 bits, and the pinned buffer small.
constexpr Index kPiece = Index{1} << 22;

class MpiTransport final : public Transport {
 public:
  MpiTransport(Backend& backend, const Communicator& ranks)
      : backend_(backend),
        ranks_(ranks),
        pinned_(backend, backend.computes_on_host() ? 0 : 2 * kPiece, Memory::transfer) {}

  void sum_in_place(float* values, Index count) override {
    for_each_piece({0, count}, kPiece, [&](Range piece) {
      float* on_host = stages() ? pinned_.data() : values + piece.first;
      if (stages()) backend_.copy(on_host, values + piece.first, piece.size());
      backend_.synchronize();
      ranks_.sum_in_place({on_host, static_cast<std::size_t>(piece.size())});
      if (stages()) backend_.copy(values + piece.first, on_host, piece.size());
    });
    backend_.synchronize();
  }

  void exchange(std::span<const Swap> swaps) override {
    // Both ends of a swap must cut it alike, whatever other peers they have.
    const auto length = greater<Index>(1, kPiece / ranks_.size());
    Index longest = 0;
    for (const Swap& swap : swaps) longest = greater(longest, swap.count);
    for_each_piece({0, longest}, length, [&](Range piece) {
      std::vector<Swap> pieces;
      for (const Swap& swap : swaps) {
        const Index count = intersection(piece, {0, swap.count}).size();
        if (count > 0)
          pieces.push_back({swap.peer, swap.outgoing + piece.first, swap.incoming + piece.first, count});
      }
      stages() ? swap_through_host(pieces, length) : swap_on_host(pieces);
    });
  }

 private:
  bool stages() const { return pinned_.size() > 0; }

  void swap_on_host(std::span<const Swap> swaps) {
    std::vector<MPI_Request> requests(2 * swaps.size());
    for (std::size_t i = 0; i < swaps.size(); ++i) {
      const Swap& swap = swaps[i];
      const int count = static_cast<int>(swap.count);
      check_mpi(MPI_Irecv(swap.incoming, count, MPI_FLOAT, swap.peer, 0, ranks_.handle(), &requests[2 * i]),
                "receiving rows");
      check_mpi(
          MPI_Isend(swap.outgoing, count, MPI_FLOAT, swap.peer, 0, ranks_.handle(), &requests[2 * i + 1]),
          "sending rows");
    }
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE),
              "exchanging rows");
  }

  void swap_through_host(std::span<const Swap> swaps, Index slot_length) {
    std::vector<Swap> staged;
    for (const Swap& swap : swaps) {
      float* slot = pinned_.data() + swap.peer * slot_length;
      backend_.copy(slot, swap.outgoing, swap.count);
      staged.push_back({swap.peer, slot, slot + kPiece, swap.count});
    }
    backend_.synchronize();
    swap_on_host(staged);
    for (std::size_t i = 0; i < swaps.size(); ++i)
      backend_.copy(swaps[i].incoming, staged[i].incoming, swaps[i].count);
    backend_.synchronize();
  }

  Backend& backend_;
  const Communicator& ranks_;
  Buffer<float> pinned_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks) {
  return std::make_unique<MpiTransport>(backend, ranks);
}

}  // namespace strata
