// Defines Transport, which moves arrays in compute memory between the ranks of one communicator, through MPI
// or NCCL.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "kernels/common/backend/backend.hpp"
#include "mpi/communicator.hpp"

namespace strata::internal {

/// One send to `peer` and one receive from it. The peer must make the opposite swap. Either span may be
/// empty.
struct Swap {
  int peer;
  std::span<const float> outgoing;
  std::span<float> incoming;
};

/// sum_in_place() and exchange() run after the earlier work of `queue`, and are complete when they return.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Collective. NCCL connects a link, and allocates its buffers, when the link is first used. This call
  /// makes it do so now, for swaps with `peers`. Each of them must list this rank too.
  virtual void connect(Backend& /*backend*/, std::span<const int> /*peers*/) {}
  /// The same for sums of up to `largest` floats.
  virtual void connect_sums(Backend& /*backend*/, Index /*largest*/) {}

  /// Collective. It replaces `values` by their sum over all ranks (an allreduce).
  virtual void sum_in_place(Queue& queue, std::span<float> values) = 0;

  /// `swaps` may have at most one entry for each peer.
  void exchange(Queue& queue, std::span<const Swap> swaps) {
    for (const Swap& swap : swaps) floats_swapped_ += count_of(swap.outgoing);
    run_swaps(queue, swaps);
  }

  /// The bytes that this rank has sent in swaps since the last call.
  Index take_bytes_sent() { return bytes_of<float>(std::exchange(floats_swapped_, 0)); }

 private:
  virtual void run_swaps(Queue& queue, std::span<const Swap> swaps) = 0;

  Index floats_swapped_ = 0;
};

enum class TransportKind { mpi, nccl };

/// NCCL is limited to this many channels, which bounds its memory and leaves the GPU's other multiprocessors
/// to the projectors.
inline constexpr int kNcclChannels = 16;

/// An upper bound on the memory that NCCL's buffers take on a GPU, with this many ranks
/// on a node.
Index nccl_buffer_bytes(Index ranks_per_node);

/// Each of these is collective, and the transport keeps a reference to `ranks`. The NCCL transport works only
/// with the CUDA back end's queues.
std::unique_ptr<Transport> make_transport(Backend& backend, const Communicator& ranks, TransportKind kind);
std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks);
std::unique_ptr<Transport> make_nccl_transport(const Communicator& ranks);

/// A transport for timing one rank without its peers. What the rank sends comes straight back, and sums
/// change nothing.
std::unique_ptr<Transport> make_echo_transport();

}  // namespace strata::internal
