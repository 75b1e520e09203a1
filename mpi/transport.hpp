// Moves arrays in a back end's compute memory between the ranks of one communicator.
#pragma once

#include <memory>
#include <span>

#include "kernels/common/backend.hpp"
#include "mpi/communicator.hpp"

namespace strata {

/// The peer makes the same swap, with the same count.
struct Swap {
  int peer;
  const float* outgoing;
  float* incoming;
  Index count;
};

/// Both calls follow the back end's earlier work, and have finished when they return.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Collective.
  virtual void sum_in_place(float* values, Index count) = 0;

  /// At most one swap for each peer.
  virtual void exchange(std::span<const Swap> swaps) = 0;
};

enum class TransportKind { mpi, nccl };

/// Each is collective, and keeps references to its arguments. NCCL needs the CUDA back end.
std::unique_ptr<Transport> make_mpi_transport(Backend& backend, const Communicator& ranks);
std::unique_ptr<Transport> make_nccl_transport(Backend& backend, const Communicator& ranks);

}  // namespace strata
