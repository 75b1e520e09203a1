// A pending file that all ranks write at their own offsets, and rank 0 begins and ends.
#pragma once

#include "io/pending_file.hpp"
#include "mpi/communicator.hpp"

namespace strata {

class SharedFile {
 public:
  using OnRankZero = std::function<void(PendingFile&)>;

  /// Collective. It refuses a destination that exists or that some rank cannot write.
  SharedFile(const Communicator& world, const Destination& destination, const OnRankZero& begin);

  File& file() { return pending_->file(); }

  /// Collective. Afterwards every rank can read what any has written.
  void flush();

  /// Collective. After `end`, the file gets its name.
  void commit(const OnRankZero& end);

 private:
  const Communicator& world_;
  std::optional<PendingFile> pending_;
};

}  // namespace strata
