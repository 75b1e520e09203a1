// Owns a region of the address space: either fresh memory, or a file that other processes may map too.
#pragma once

#include "core/file.hpp"

namespace strata::internal {

/// Pages take memory only once they are touched. Failures are RunErrors.
class Mapping {
 public:
  /// Zeros, in large pages where the system offers them.
  explicit Mapping(Index bytes);
  Mapping(const File& file, Index bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return start_; }

  /// Allocates and maps the pages of `bytes`. On a full file system it returns false, whereas touching a page
  /// would raise SIGBUS.
  bool populate(Range bytes) const;

  /// For a file. Its pages keep their contents, but no longer count as this process's memory.
  void unmap_pages(Range bytes) const;

 private:
  Mapping(Index bytes, int flags, int descriptor);
  int advise(Range bytes, int advice) const;

  Index bytes_;
  std::byte* start_;
};

}  // namespace strata::internal
