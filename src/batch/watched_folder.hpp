// Finds the scans in a folder as they are completed. A scan is taken as complete when it has not changed for
// a while, and no program has it locked, as HDF5 does while it writes.
#pragma once

#include <filesystem>
#include <map>

#include "core/profile.hpp"
#include "options/config.hpp"

namespace strata::internal {

class WatchedFolder {
 public:
  /// Throws an InputError if there is no such folder, or the volumes would go into it.
  explicit WatchedFolder(const Config& batch);

  /// The scans that have been completed since the last call. One that changes later is completed again.
  std::vector<std::filesystem::path> poll();

  /// For how long nothing has appeared or changed, since the last complete scan was dealt with.
  double idle_seconds() const { return since_change_.seconds(); }

 private:
  /// It changes whenever any of a scan's files does.
  struct Signature {
    Index files = 0;
    Index bytes = 0;
    Index modified = 0;

    bool operator==(const Signature&) const = default;
  };

  struct Entry {
    Signature signature;
    Stopwatch since_change;
    std::optional<Signature> taken_at;  ///< that of the file or folder alone, when it was given out
  };

  static Signature signature_of(const std::filesystem::path& scan, bool with_contents);
  std::vector<std::filesystem::path> candidates() const;

  std::filesystem::path watched_;
  std::filesystem::path outputs_;
  bool has_raw_images_;
  double settle_seconds_;
  std::map<std::filesystem::path, Entry> entries_;
  Stopwatch since_change_;
  bool has_given_out_ = false;
};

}  // namespace strata::internal
