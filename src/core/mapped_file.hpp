// Writes a large file quickly on a memory file system (tmpfs), by mapping it into memory. On tmpfs, write()
// admits one thread at a time and spends most of its time on new pages. Through a mapping, all cores can
// clear and fill them at once.
#pragma once

#include <future>

#include "core/mapping.hpp"

namespace strata::internal {

class MappedFile {
 public:
  /// Whether a mapping is the faster way to write `bytes` to `file`: the file must be large and on tmpfs.
  static bool suits(const File& file, Index bytes);

  /// It keeps a reference to `file`, which is `bytes` long.
  MappedFile(File& file, Index bytes) : file_(file), bytes_(bytes), mapping_(file, bytes) {}

  /// Starts allocating the file's pages in the background. One thread does that faster than several, and
  /// writes would slow it down, so they wait for it.
  void make_pages();

  /// Several threads may write at once.
  void write(Index offset, std::span<const std::byte> bytes);

 private:
  File& file_;
  Index bytes_;
  Mapping mapping_;
  std::shared_future<void> making_pages_;
};

}  // namespace strata::internal
