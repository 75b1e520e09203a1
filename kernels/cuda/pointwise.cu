// Launches the pointwise operations.
#include "kernels/cuda/cuda_backend.hpp"
#include "kernels/cuda/warp.cuh"

namespace strata {
namespace {

constexpr int kWarps = 8;

/// A warp takes one row of the extent at a time, or a share of it where there are too few rows to fill the
/// GPU.
template <class Functor, class Visit>
__device__ void for_each_site(const Functor& functor, Extent extent, Visit visit) {
  for (Index line = Index{blockIdx.x} * kWarps + threadIdx.y; line < extent.planes * extent.rows;
       line += Index{gridDim.x} * kWarps) {
    const Index plane = line / extent.rows;
    const Index row = line % extent.rows;
    const auto at_site = for_row(functor, plane, row);
    for (int column = blockIdx.y * kWarpSize + threadIdx.x; column < extent.columns;
         column += gridDim.y * kWarpSize)
      visit(at_site, Site{plane, row, column, line * extent.columns + column});
  }
}

template <class Functor>
__global__ __launch_bounds__(kWarps* kWarpSize) void apply(const __grid_constant__ Functor functor,
                                                           Extent extent, double* sums) {
  using Result = ResultOf<Functor>;
  if constexpr (std::is_void_v<Result>) {
    for_each_site(functor, extent, [](const auto& at_site, Site site) { at_site(site); });
  } else {
    Result own;
    for_each_site(functor, extent, [&](const auto& at_site, Site site) { own += at_site(site); });
    for (int term = 0; term < Result::kCount; ++term) {
      const double sum = across_warp(own.terms[term], [](double a, double b) { return a + b; });
      if (threadIdx.x == 0 && sum != 0) atomicAdd(sums + term, sum);
    }
  }
}

}  // namespace

void CudaQueue::launch(const Operation& operation, Extent extent, double* sums) {
  constexpr Index kBlocksPerMultiprocessor = 64;
  const auto blocks = static_cast<unsigned>(
      lesser(divide_up(extent.planes * extent.rows, kWarps), kBlocksPerMultiprocessor * multiprocessors_));
  constexpr Index kResidentBlocks = 8;
  const auto shares = static_cast<unsigned>(
      clamped<Index>(kResidentBlocks * multiprocessors_ / blocks, 1, divide_up(extent.columns, kWarpSize)));
  std::visit(
      [&](const auto& functor) {
        apply<<<dim3(blocks, shares), dim3(kWarpSize, kWarps), 0, stream()>>>(functor, extent, sums);
      },
      operation);
  check_launch("launching a pointwise operation");
}

}  // namespace strata
