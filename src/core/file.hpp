// Reads and writes an open file at explicit offsets, so that several threads may use one File at the same
// time. It also reserves space, flushes, locks, and controls the page cache.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/error.hpp"
#include "core/index.hpp"

namespace strata::internal {

class FileError : public RunError {
 public:
  /// `number` is errno's value.
  FileError(const char* doing, const std::filesystem::path& path, int number);

  /// The system's description of the error (strerror), without the path.
  const char* reason() const;

 private:
  int number_;
};

/// Failures are RunErrors that name the file.
class File {
 public:
  /// `create` makes the file if it is absent, and keeps it if not. `create_new` refuses one that exists.
  enum class Mode { read, write, create, create_new };
  File(std::filesystem::path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::filesystem::path& path() const { return path_; }

  void read(Index offset, std::span<std::byte> bytes) const;
  void write(Index offset, std::span<const std::byte> bytes);
  void resize(Index bytes);

  /// Asks the file system to reserve `bytes` from `offset` on, so that a full disk or an exceeded quota fails
  /// now and not in a later write. Returns false if the file system cannot reserve space.
  bool claim_space(Index bytes, Index offset = 0);

  /// Whether the file is on a memory file system (tmpfs).
  bool is_in_memory() const;

  /// Has the system begin to write `bytes` to the disk, so that flush() has less to wait for.
  void start_flushing(Range bytes) const;

  /// Returns when what was written is on the disk.
  void flush();

  /// Makes the next reads of `bytes` (by default, of the whole file) come from the disk or the server and not
  /// from this node's page cache.
  void drop_cached_pages(Range bytes = {}) const;

  /// On NFS, makes every later read and write go to the server and cover exactly its own bytes (O_DIRECT). It
  /// does nothing on other file systems.
  void bypass_nfs_cache();

  /// Takes a lock that lasts until the file is closed or the process dies. Returns false only if another
  /// process holds the lock, and so returns true on a file system that has no locks.
  bool try_lock();

 private:
  [[noreturn]] void fail(const char* doing) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// The first `count` bytes of a file, or as many as can be read.
std::string first_bytes_of(const std::filesystem::path& path, Index count);

/// Flushes the folder's entries, so that new names in it survive a crash. Not every folder can be flushed,
/// and failure is ignored: after a crash, a name in such a folder holds what it held before.
void flush_folder(const std::filesystem::path& folder);

}  // namespace strata::internal
