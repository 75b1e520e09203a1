// A file that all ranks write at their own offsets. Rank 0 creates it under a temporary name, and gives it
// its final name once it is whole.
#pragma once

#include "core/mapped_file.hpp"
#include "io/safety/concurrent_file.hpp"
#include "io/safety/pending_file.hpp"
#include "mpi/communicator.hpp"

namespace strata::internal {

/// Collective. Afterwards every rank can read what any has written. Throws if the file system lost some of
/// it.
void flush_on_all_ranks(const Communicator& world, ConcurrentFile& file);

/// Reserves `bytes` for an output, or throws an InputError. On a memory file system, that would take as long
/// as writing them, so a large file is only lengthened, and SharedFile::map() has its pages made in the
/// background. Of those `bytes`, the last `unmapped` are reserved in any case.
void claim_room(File& file, const Destination& destination, Index bytes, Index unmapped = 0);

class SharedFile {
 public:
  using OnRankZero = std::function<void(PendingFile&)>;

  /// Collective. Rank 0 calls `begin` on the new file. It refuses a destination that some rank cannot write.
  SharedFile(const Communicator& world, const Destination& destination, const OnRankZero& begin);

  const std::filesystem::path& path() const { return temporary_; }
  ConcurrentFile& file() { return file_.value(); }

  /// Collective. Maps the first `bytes`, if that is the faster way to write them.
  void map(Index bytes);

  /// Writes on several cores, and has the disk begin at once. Several threads may call it.
  void write(Index offset, std::span<const std::byte> bytes);

  /// Collective. Afterwards every rank can read what any has written.
  void flush() { flush_on_all_ranks(world_, file()); }

  /// Collective. Rank 0 calls `end` once all ranks' bytes are in the file, and then every rank closes it.
  void close(const OnRankZero& end = {});

  /// Gives the closed file its name, as PendingFile::commit() does. It does nothing on the other ranks.
  void commit(const std::optional<std::string>& objection = {});

 private:
  const Communicator& world_;
  std::filesystem::path temporary_;
  std::optional<PendingFile> pending_;    ///< on rank 0
  std::optional<TemporaryPath> removal_;  ///< on the other ranks, which remove the file if rank 0 is killed
  std::optional<ConcurrentFile> file_;
  std::optional<MappedFile> mapped_;
};

}  // namespace strata::internal
