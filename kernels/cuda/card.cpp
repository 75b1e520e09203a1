#include "kernels/common/backend/card.hpp"

#include "kernels/cuda/check.hpp"

namespace strata::internal {

Card current_card() {
  constexpr const char* kDoing = "reading the GPU's speed";
  int device = 0;
  check(cudaGetDevice(&device), kDoing);
  const auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device), kDoing);
    return static_cast<double>(value);
  };
  // Clock rates are in kHz and the bus's width in bits. The memory makes two transfers in each cycle.
  const Card card{
      1e3 * attribute(cudaDevAttrClockRate) * attribute(cudaDevAttrMultiProcessorCount),
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8};
  return card.cycles > 0 && card.memory_bandwidth > 0 ? card : kH100;
}

}  // namespace strata::internal
