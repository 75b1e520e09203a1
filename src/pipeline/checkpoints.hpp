// Writes a run's state to a checkpoint, and reads it back. The file does not depend on the number of ranks or
// on the back end. A new checkpoint is read back from the disk before it replaces the last one.
#pragma once

#include "io/checkpoint_file.hpp"
#include "output/volume_file.hpp"
#include "pipeline/run_identity.hpp"
#include "solvers/solver.hpp"

namespace strata::internal {

/// Every method is collective, apart from path().
class Checkpoints {
 public:
  /// `identify` is called once, and only if a checkpoint is wanted or written.
  Checkpoints(const ScanToVolume& job, VolumeFile& output, std::function<RunIdentity()> identify);

  std::string path() const { return destination_.path.string(); }

  /// Returns the state that the run is to begin from, which is empty unless it resumes. Slices that are
  /// already finished go to the output.
  RunState resume();

  /// Fills the solver's state for the block that resume() returned.
  void restore(const DistributedProblem& problem, const SolverState& state);

  /// If it throws, the last checkpoint is as it was.
  void save(const RunState& run, const DistributedProblem& problem, const SolverState& state);

 private:
  using Slices = std::function<void(Index first, std::span<float> values)>;

  /// Reads this rank's `slices` with `from` and gives them to `to`, and returns the checksum of all
  /// ranks' slices.
  Checksum copy_slices(const std::vector<Index>& slices, const Slices& from, const Slices& to);

  /// Adds the slices that were finished since the last checkpoint to `file`, and returns their checksum.
  Checksum store_finished(Range slices, ConcurrentFile& file);

  /// These two move one of the solver's scans, which starts at `offset` in the file. save_scan() returns its
  /// checksum.
  Checksum save_scan(const DistributedProblem& problem, const Array& scan, ConcurrentFile& file,
                     Index offset);
  void restore_scan(const DistributedProblem& problem, Array& scan, Index offset);

  /// Reads a new checkpoint back from the disk, and throws unless it is what `record` says.
  void verify(const std::filesystem::path& file, const CheckpointRecord& record);

  /// The solver's state is on this grid, which includes any padding. Finished slices have no padding.
  const Grid& solved() const { return job_.plan().whole().grid; }
  Index slice_size() const { return solved().extent().plane_size(); }
  Index finished_size() const { return job_.setup().grid.extent().plane_size(); }

  /// A stored scan has all views, and the rows that see the grid.
  Extent stored_scan() const;
  /// The byte offset of the solver's scan number `scan`, in a checkpoint of `block` with that many volumes.
  Index offset_of_scan(Range block, Index volumes, Index scan) const;

  /// The byte offset of `slice` of the solver's volume number `volume`, in a checkpoint of `block`.
  Index offset_of(Range block, Index volume, Index slice) const;

  const ScanToVolume& job_;
  VolumeFile& output_;
  const Communicator& world_;
  std::function<RunIdentity()> identify_;
  Destination destination_;
  Destination slices_destination_;
  CheckpointRecord record_;  ///< the one resumed from, or the last that was written
  Index slices_stored_ = 0;  ///< in the file of finished slices
};

}  // namespace strata::internal
