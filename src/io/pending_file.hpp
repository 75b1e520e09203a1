// Output that appears under its name only when it is complete.
#pragma once

#include <filesystem>
#include <span>

#include "core/index.hpp"

namespace strata {

/// A file under a temporary name beside its destination. Unless committed, it is removed when this object
/// dies, and when the process is interrupted or terminated. Every rank that writes to it holds one.
class PendingFile {
 public:
  /// Checks that `destination` may be written, and makes an empty file beside it.
  static std::filesystem::path create_for(const std::filesystem::path& destination, bool overwrite);

  explicit PendingFile(std::filesystem::path temporary);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::filesystem::path& path() const { return temporary_; }

  /// Refuses quickly if the file system has no room for `bytes`.
  void require_space(Index bytes) const;

  /// Has the file system set aside the file's present length, so that a quota shows now.
  void claim_space();

  void write(Index byte_offset, std::span<const float> values);

  /// Returns when what was written is on the disk.
  void flush();

  void commit(const std::filesystem::path& destination, bool overwrite);

  /// For the ranks that do not commit: the file is no longer theirs to remove.
  void disown();

 private:
  int descriptor();

  std::filesystem::path temporary_;
  int descriptor_ = -1;
  bool owned_ = true;
};

}  // namespace strata
