#include "runtime/started_backend.hpp"

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/kokkos/kokkos_backend.hpp"

#ifdef STRATA_HAS_CUDA
#include "kernels/cuda/cuda_backend.hpp"
#endif

namespace strata::internal {
namespace {

Availability cuda_availability() {
#ifdef STRATA_HAS_CUDA
  const CudaDevices devices = find_cuda_devices();
  if (devices.count == 0) return {0, "there is no GPU: " + devices.why_none};
  return {devices.count};
#else
  return {0, "this build has no CUDA"};
#endif
}

Availability kokkos_availability() {
  const auto& [module, why_none] = load_kokkos();
  if (module == nullptr) return {0, why_none};
  if (module->computes_on_host()) return {};
  if (const int gpus = module->count_gpus(); gpus > 0) return {gpus, std::nullopt, module->started_gpu()};
  return {0, fmt::format("{} finds no GPU", module->description())};
}

/// Fills in the back end, for a kind that is available, and for the GPU that has been chosen.
void construct(StartedBackend& started) {
#ifdef STRATA_HAS_CUDA
  if (started.kind == BackendChoice::cuda) {
    auto cuda = std::make_unique<CudaBackend>(started.gpu.value());
    started.gpu_identity = cuda->device_identity();
    started.card = current_card();
    started.backend = std::move(cuda);
  }
#endif
  if (started.kind == BackendChoice::kokkos) {
    auto kokkos = std::make_unique<KokkosBackend>(*load_kokkos().module, started.gpu.value_or(0));
    started.gpu_identity = kokkos->device_identity();
    started.backend = std::move(kokkos);
  }
  if (started.kind == BackendChoice::cpu) started.backend = make_cpu_backend();
}

}  // namespace

Availability find_backend(BackendChoice kind) {
  return kind == BackendChoice::cpu      ? Availability{}
         : kind == BackendChoice::kokkos ? kokkos_availability()
                                         : cuda_availability();
}

StartedBackend start_backend(const Communicator& world, int rank_on_node, BackendChoice wanted,
                             std::optional<int> gpu) {
  const bool is_automatic = wanted == BackendChoice::automatic;
  Availability found;
  world.collective_try([&] {
    found = find_backend(wanted);
    if (found.obstacle && !is_automatic) {
      throw InputError(
          "<<backend={}>> cannot run, since {}. Use <<backend=cpu>>, or a machine and a build with {}",
          name_of(wanted), *found.obstacle, wanted == BackendChoice::cuda ? "CUDA" : "Kokkos");
    }
  });
  StartedBackend started{nullptr, wanted, format_message("as <<backend>> asks")};
  started.visible_gpus = found.gpus;
  if (is_automatic && world.all(!found.obstacle)) {
    started.kind = BackendChoice::cuda;
    started.reason = "since every rank found a GPU";
  } else if (is_automatic) {
    started.kind = BackendChoice::cpu;
    started.reason = "since " + found.obstacle.value_or("some ranks have no GPU");
    if (kokkos_build() == KokkosBuild::device)
      started.reason += format_message("; Kokkos's GPUs need <<backend=kokkos>>");
  }
  world.collective_try([&] {
    if (started.kind != BackendChoice::cpu && found.gpus > 0) {
      started.gpu = gpu.value_or(found.settled_gpu.value_or(rank_on_node % found.gpus));
      if (*started.gpu >= found.gpus)
        throw InputError("there is no GPU {}. Give 0 to {}", *started.gpu, found.gpus - 1);
    } else if (gpu && wanted == BackendChoice::kokkos) {
      throw InputError(
          "the call is on GPU {}, and this build's Kokkos computes on the host. Leave out the device, and "
          "give arrays on the host",
          *gpu);
    }
    construct(started);
  });
  return started;
}

}  // namespace strata::internal
