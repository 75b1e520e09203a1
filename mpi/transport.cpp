#include "mpi/transport.hpp"

namespace strata::internal {

Index nccl_buffer_bytes(Index ranks_per_node) {
  // In NCCL 2.28, each channel of a connection has 2 MiB for sending and 10 MiB for receiving.
  constexpr Index kConnectionBytes = Index{12} << 20;
  // Each other rank on the node takes a connection, and the ranks on other nodes share one. NCCL may also
  // connect its ring, and up to three neighbours in its tree, as it starts.
  constexpr Index kOwnConnections = 4;
  return (ranks_per_node + kOwnConnections) * kNcclChannels * kConnectionBytes;
}

std::unique_ptr<Transport> make_transport(Backend& backend, const Communicator& ranks,
                                          [[maybe_unused]] TransportKind kind) {
#ifdef STRATA_HAS_NCCL
  if (kind == TransportKind::nccl) return make_nccl_transport(ranks);
#endif
  return make_mpi_transport(backend, ranks);
}

}  // namespace strata::internal
