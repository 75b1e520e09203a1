// A Transport that stands in for absent peers when one rank of a larger job is emulated. It copies about as
// much device memory as a real transport would.
#include "kernels/common/backend/buffer.hpp"
#include "mpi/transport.hpp"

namespace strata::internal {
namespace {

class EchoTransport final : public Transport {
 public:
  void sum_in_place(Queue& queue, std::span<float> /*values*/) override { queue.synchronize(); }

 private:
  void run_swaps(Queue& queue, std::span<const Swap> swaps) override {
    for (const Swap& swap : swaps) {
      const Index echoed = lesser(count_of(swap.outgoing), count_of(swap.incoming));
      const std::span<float> rest = swap.incoming.subspan(echoed);
      queue.copy(swap.incoming.data(), swap.outgoing.data(), echoed);
      constexpr Index kRow = 1024;
      fill(queue, rest.data(), {1, count_of(rest) / kRow, kRow}, 0);
      fill(queue, rest.last(rest.size() % kRow).data(), {1, 1, count_of(rest) % kRow}, 0);
    }
    queue.synchronize();
  }
};

}  // namespace

std::unique_ptr<Transport> make_echo_transport() { return std::make_unique<EchoTransport>(); }

}  // namespace strata::internal
