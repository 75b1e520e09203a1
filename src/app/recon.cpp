#include "app/commands.hpp"
#include "app/reconstruction.hpp"
#include "app/volume_file.hpp"

namespace strata {

ExitStatus run_recon(const Communicator& world, Options options) {
  Remarks remarks;
  std::optional<CheckpointTimer> timer;
  world.agree([&] {
    timer.emplace(options);
    prepare_recon(options, remarks);
  });
  Session session(world, options);
  VolumeFile file(session);
  return reconstruct_into(file, session, options, std::move(remarks), timer.value());
}

}  // namespace strata
