// Quick writing of a large file on a memory file system. There write() lets in one thread at a time, and most
// of its time goes to making pages; a mapping lets all cores do both.
#pragma once

#include <future>
#include <memory>

#include "core/file.hpp"

namespace strata {

class MappedFile {
 public:
  /// Whether a file of this length gains by it.
  static bool suits(const File& file, Index bytes);

  /// It keeps a reference to `file`, which is `bytes` long.
  MappedFile(File& file, Index bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  /// Starts making the pages, while the caller goes on. A process that will write them all maps them too.
  void make_pages(bool writes_all);

  void write(Index offset, std::span<const std::byte> bytes);

 private:
  bool populate(Range bytes) const;

  File& file_;
  Index bytes_;
  std::byte* start_;
  std::future<void> making_pages_;
};

}  // namespace strata
