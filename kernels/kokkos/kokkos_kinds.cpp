// Lists the Kokkos back end's projectors, fastest first, with their speeds on an H100.
#include "kernels/common/projectors/rotate_projector.hpp"
#include "kernels/kokkos/kokkos_projectors.hpp"

namespace strata::internal {

std::vector<ProjectorKind> kokkos_projector_kinds(KokkosBackend* backend) {
  // One core of the host is about this much slower.
  const double scale = backend != nullptr && backend->computes_on_host() ? 2e-4 : 1;
  const KernelSpeed slicewise{2.2e12 * scale, 2.5e12 * scale, 0, {kSlicewiseRun, kSlicewiseRun}};
  const KernelSpeed general{0.85e12 * scale, 0.7e12 * scale, 4, {kZRun, kZRun}};
  const KernelSpeed matched{general.forward, 0.2e12 * scale, 4, general.steps};
  constexpr Index kBatch = Index{2} * kKokkosPairs;
  const KernelSpeed fourier{INFINITY, INFINITY, 0, {kBatch, kBatch}, 80e-12 / scale, 80e-12 / scale};
  return with_rotate_kinds({projector_kind<KokkosSlicewiseProjector<ProjectorModel::fast>>(
                                backend, "kokkos-slicewise", true, slicewise),
                            projector_kind<KokkosGeneralProjector>(backend, "kokkos-general", true, general),
                            projector_kind<KokkosSlicewiseProjector<ProjectorModel::matched>>(
                                backend, "kokkos-slicewise-matched", true, slicewise),
                            projector_kind<MatchedProjector<KokkosGeneralProjector, KokkosTranspose>>(
                                backend, "kokkos-matched", true, matched),
                            fourier_kind(backend, kokkos_fourier_support(backend, fourier))},
                           backend, {0.1e12 * scale, 0.87e12 * scale});
}

}  // namespace strata::internal
