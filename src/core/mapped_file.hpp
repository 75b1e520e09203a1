// Writes a large file quickly on a memory file system (tmpfs), by mapping it into memory. On tmpfs, write()
// admits one thread at a time and spends most of its time on new pages. Through a mapping, all cores can
// clear and fill them at once.
#pragma once

#include <condition_variable>
#include <thread>

#include "core/mapping.hpp"

namespace strata::internal {

class MappedFile {
 public:
  /// Whether a mapping is the faster way to write `bytes` to `file`: the file must be large and on tmpfs.
  static bool suits(const File& file, Index bytes);

  /// It keeps a reference to `file`, which is `bytes` long.
  MappedFile(File& file, Index bytes)
      : file_(file), mapping_(file, bytes), bytes_(bytes), allocated_(bytes) {}

  /// Starts allocating the file's pages in the background, from the first on. One thread does that faster
  /// than several. It and the writes would slow each other down, so it pauses for them, and they wait for
  /// their own pages.
  void make_pages();

  /// Several threads may write at once.
  void write(Index offset, std::span<const std::byte> bytes);

 private:
  void allocate(const std::stop_token& stop);
  void copy(Index offset, std::span<const std::byte> bytes);

  File& file_;
  Mapping mapping_;
  Index bytes_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Index allocated_;  ///< the bytes that may be written
  Index writers_ = 0;
  std::jthread allocator_;
};

}  // namespace strata::internal
