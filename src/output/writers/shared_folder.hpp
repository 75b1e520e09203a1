// A folder that all ranks write files into. Rank 0 creates it under a temporary name, and gives it its final
// name once it is whole.
#pragma once

#include "io/safety/pending_folder.hpp"
#include "output/run_outputs.hpp"

namespace strata::internal {

class SharedFolder {
 public:
  /// Collective. It refuses a folder in which one of the `names` is not Strata's, and reserves `bytes`.
  SharedFolder(const RunOutputs& outputs, const std::vector<std::filesystem::path>& names, Index bytes);

  const std::filesystem::path& path() const { return temporary_; }

  /// Collective. Frees that `share` of the reserved room, for the files that are written next.
  void release(double share);

  /// Collective.
  void commit();

 private:
  Session& session_;
  Index bytes_;
  std::optional<PendingFolder> pending_;  ///< on rank 0
  std::filesystem::path temporary_;
};

/// Each file of a folder is taken to waste this much of the disk.
inline constexpr Index kWastedByAFile = 4096;

}  // namespace strata::internal
