// Lists the members of a batch, which are its single scans, and makes the request of each.
#pragma once

#include "batch/scan_paths.hpp"
#include "core/helper_process.hpp"

namespace strata::internal {

/// Whether `request` is for a batch. It throws an InputError if its options for batches contradict each
/// other.
bool is_batch(const Config& request);

struct Member {
  std::string path;
  std::string name;
  Index index = 0;
  std::string dataset;  ///< an entry of a NeXus file, or empty
  Index step = -1;      ///< of a 4D dataset, if it is not negative
  std::string views;    ///< of a continuous rotation, as `use-views` takes them, or empty
  std::string output;
  /// The files that it reads, unless the member before it reads the same.
  std::vector<std::string> inputs;
  /// Tells its settings, and the lengths and the times of its files. The volume stores it, so that a batch
  /// that resumes knows what is finished without reading a pixel.
  std::string digest;
  std::string error;  ///< why it cannot be opened, or empty
  bool is_finished = false;
  bool replaces_own_output = false;  ///< the scan has changed since this run reconstructed it
};

/// Members travel between processes as these bytes.
std::string packed(const std::vector<Member>& members);
std::vector<Member> unpacked(const std::string& bytes);

/// The request of a lone run of `member`.
Config request_of(const Config& batch, const Member& member);

/// The folder that holds the volumes of a 4D file until they are joined.
std::filesystem::path steps_folder(const Config& batch);

/// Opens scans and volumes in a process of its own, which first tries each HDF5 file as a lone run does.
class ScanLister {
 public:
  /// It forks, so neither MPI nor CUDA may have started.
  explicit ScanLister(const Config& batch);

  /// The members that the scan at `path` holds, numbered from `first_index`. A scan that cannot be opened is
  /// one member with an error.
  std::vector<Member> members_at(const std::filesystem::path& path, Index first_index) const;

  /// The digest in the volume at `path`. It is empty if there is none, or no such volume.
  std::string digest_in(const std::filesystem::path& path) const;

 private:
  HelperProcess helper_;
};

}  // namespace strata::internal
