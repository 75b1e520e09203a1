#include "kernels/kokkos/module/launch.hpp"

namespace strata::internal {

namespace {

/// On an H100, these sums gain more from the registers to have all their loads in flight, and the other
/// kernels from more threads.
template <class Functor>
constexpr int kResidentTeams =
    std::is_base_of_v<RaySums, Functor> || std::is_same_v<Functor, SumOverViews<true>> ||
            std::is_same_v<Functor, SumCrossingRays<true>>
        ? 2
        : 4;

}  // namespace

void launch_kernel(const Space& space, const Kernel& kernel, Extent extent) {
  constexpr Index kMostTeams = Index{1} << 22;  // HIP starts fewer than 2^32 threads at once
  std::visit(
      [&]<class Functor>(const Functor& functor) {
        launch_tiles<kResidentTeams<Functor>>(
            space, OverTiles<Functor>{functor, extent, kTeamColumns, nullptr}, kMostTeams);
      },
      kernel);
}

}  // namespace strata::internal
