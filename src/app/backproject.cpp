#include "app/commands.hpp"
#include "app/scan_to_volume.hpp"

namespace strata {

void run_backproject(const Communicator& world, Options options) {
  ScanToVolume job(world, std::move(options), [](const Subproblem& part, const Coverage& /*coverage*/) {
    return bytes_of<float>(part.volume_extent().size());
  });
  const LinearSystem system = job.system();
  std::optional<Field> volume;
  world.agree([&] { volume.emplace(system.backend, system.part.volume_extent()); });
  fill(system.backend, *volume, 0);
  system.projector.back(job.load(), *volume, {});
  job.save(*volume, job.length_unit(), [](hdf5::Writer& /*file*/) {});
}

}  // namespace strata
