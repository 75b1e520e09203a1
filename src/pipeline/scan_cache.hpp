// Sees to it that a node decompresses each chunk of a scan once, however many ranks and blocks need its rows.
// The node's ranks share the decompressed samples, in memory or else in a file in the scratch folder.
#pragma once

#include "formats/scan.hpp"
#include "formats/views/cached_frames.hpp"
#include "runtime/session.hpp"

namespace strata::internal {

class ScanCache {
 public:
  /// Makes the compressed stacks of `scan` read through this cache, which keeps nothing yet.
  ScanCache(Session& session, Scan& scan);

  /// Collective. From now on it keeps the `rows` of `views` that any rank of this node names. It also keeps
  /// as many of the `later` rows as fit, in half of the `spare_bytes` of each rank. Both count in the file.
  void keep(Range views, Range rows, Range later, Index spare_bytes);

  /// Whether these rows can be read without decompressing anything twice.
  bool serves(Range rows) const { return !views_ || intersection(rows, kept_.rows) == rows; }

 private:
  Index bytes_for(Block block) const;
  /// The rows of `block`, and as many more of `wanted` as fit in `bytes`. It is empty unless the former fit.
  Range rows_that_fit(Block block, Range wanted, Index bytes) const;
  Index free_scratch_bytes() const;
  /// Collective. It is null if the node's ranks cannot share the memory.
  std::shared_ptr<const Mapping> shared_memory(Index bytes, bool in_scratch) const;

  Session& session_;
  std::shared_ptr<CachedFrames> views_;  ///< null unless they are compressed
  std::vector<std::shared_ptr<CachedFrames>> references_;
  Block kept_;
  bool has_advised_ = false;
};

}  // namespace strata::internal
