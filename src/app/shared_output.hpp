// One HDF5 file that all ranks write. Rank 0 lays out contiguous arrays and writes the small things; each
// rank puts its own floats straight at their place, so no data passes through another rank, and no collective
// HDF5 call can hang when one fails.
#pragma once

#include <map>

#include "app/session.hpp"
#include "io/hdf5.hpp"
#include "io/pending_file.hpp"

namespace strata {

class SharedOutput {
 public:
  using Arrays = std::map<std::string, Extent>;

  /// Collective. It refuses an output that exists, cannot be written or has no room.
  SharedOutput(Session& session, const Options& options, const Arrays& arrays);

  /// `first` counts floats from the start of the array at `path`.
  void write(const std::string& path, Index first, std::span<const float> values);

  /// Collective. Rank 0 adds the provenance, calls `annotate`, and gives the file its name.
  void finish(const Options& resolved, const std::function<void(hdf5::Writer&)>& annotate);

 private:
  void lay_out(const Arrays& arrays);

  Session& session_;
  std::filesystem::path destination_;
  bool overwrite_;
  std::optional<PendingFile> file_;
  std::map<std::string, Index> byte_offsets_;
};

}  // namespace strata
