// An open file, read and written at given offsets. Several threads may use one at a time.
#pragma once

#include <filesystem>
#include <span>

#include "core/index.hpp"

namespace strata {

/// Failures are RunErrors that name the file.
class File {
 public:
  enum class Mode { read, write, create };  ///< `create` makes the file if it is absent, and keeps it if not
  File(std::filesystem::path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }

  void read(Index offset, std::span<std::byte> bytes) const;
  void write(Index offset, std::span<const std::byte> bytes);

  /// Has the file system set aside this length if it can, so that a full disk or a quota shows now.
  void claim_space(Index bytes);

  /// Returns when what was written is on the disk.
  void flush();

 private:
  [[noreturn]] void fail(const char* doing) const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace strata
