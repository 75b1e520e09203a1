#include "mpi/transport.hpp"

namespace strata {

std::unique_ptr<Transport> make_transport(Backend& backend, const Communicator& ranks,
                                          [[maybe_unused]] TransportKind kind) {
#ifdef STRATA_HAS_NCCL
  if (kind == TransportKind::nccl) return make_nccl_transport(ranks);
#endif
  return make_mpi_transport(backend, ranks);
}

}  // namespace strata
