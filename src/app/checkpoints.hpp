// Saves a run's state and takes it up again, on any ranks and either back end.
#pragma once

#include "app/run_identity.hpp"
#include "app/volume_file.hpp"
#include "io/checkpoint_file.hpp"
#include "solvers/solver.hpp"

namespace strata {

/// Every method is collective, apart from path().
class Checkpoints {
 public:
  /// It refuses a path that cannot be written, and one that is taken unless the run resumes or overwrites.
  Checkpoints(ScanToVolume& job, VolumeFile& output);

  std::string path() const { return destination_.path.string(); }

  /// Where the run is to begin. Slices that are finished go to the output.
  RunState resume();

  /// For the block that resume() gave.
  void restore(const DistributedProblem& problem, const SolverState& state);

  /// If it throws, the last checkpoint is as it was.
  void save(const RunState& run, const DistributedProblem& problem, const SolverState& state);

 private:
  using Slices = std::function<void(Index first, std::span<float> values)>;

  /// Passes this rank's share of `slices` from one to the other, and returns the checksum of all ranks'
  /// shares.
  Checksum copy_slices(Range slices, const Slices& from, const Slices& to);

  /// The solver's state has the padding, if there is any, and finished slices do not.
  const Grid& solved() const { return job_.planner().whole().grid; }
  Index slice_size() const { return solved().extent().plane_size(); }
  Index finished_size() const { return job_.setup().grid.extent().plane_size(); }

  /// In the file, of a slice of volume number `volume`.
  Index offset_of(Index volume, Index slice) const;

  ScanToVolume& job_;
  VolumeFile& output_;
  const Communicator& world_;
  Destination destination_;
  CheckpointRecord record_;  ///< the one resumed from, or being written
  Index slices_stored_ = 0;  ///< in the file of finished slices
};

}  // namespace strata
