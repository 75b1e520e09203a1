// Reads and writes the record of a checkpoint, from which an interrupted run resumes. A checkpoint file holds
// a line of text, then the solver's volumes and scans as float32, and then the record in JSON. Every byte is
// covered by a checksum. See docs/files.md.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/file.hpp"
#include "io/checksum.hpp"

namespace strata::internal {

/// How far a run has come. A run solves the volume in blocks of slices: `block` is the current one, and the
/// slices below it are finished. A misfit is the squared norm of the residual.
struct RunState {
  Range block;
  std::vector<double> misfits;  ///< the current block's misfit before each iteration that it has had
  /// The misfits summed over the finished blocks, before each iteration and after the last.
  std::vector<double> finished_misfits;

  Index iteration() const { return count_of(misfits); }
};

struct CheckpointRecord {
  std::map<std::string, std::string> identity;  ///< the settings and checksums that a resumed run must share
  RunState run;
  Checksum finished_slices = 0;
  std::map<std::string, Checksum> volumes;  ///< each volume's checksum; the volumes are stored in this order
  std::map<std::string, double> numbers;
  std::map<std::string, Checksum> scans{};  ///< the same for the solver's scans, which follow the volumes
  std::string alignment{};  ///< what the run found of the geometry, if it searched; see alignment.hpp
};

/// The first bytes of the file.
inline constexpr const char* kCheckpointMagic = "strata-checkpoint";

/// The length of the first line, and so the offset at which the volumes start.
inline constexpr Index kCheckpointHeadBytes = 64;

/// The file beside the checkpoint that holds the finished slices, from slice 0 on. It is only ever appended
/// to.
inline std::filesystem::path finished_slices_path(std::filesystem::path checkpoint) {
  return checkpoint += ".slices";
}

/// Writes the record at `offset`, which is the end of the arrays, and then the file's first line.
void write_checkpoint_record(File& file, Index offset, const CheckpointRecord& record);

/// Reads the record, but not the volumes. Throws an InputError if the file is damaged or from a later
/// release.
CheckpointRecord read_checkpoint_record(const std::filesystem::path& path);

[[noreturn]] void refuse_damaged_checkpoint(const std::filesystem::path& path, const std::string& cause);

}  // namespace strata::internal
