#include "output/shared_file.hpp"

#include "core/threads.hpp"

namespace strata::internal {

void flush_on_all_ranks(const Communicator& world, ConcurrentFile& file) {
  world.collective_try([&] { file.file().flush(); });
  world.collective_try([&] { file.check_seams(); });
}

void claim_room(File& file, const Destination& destination, Index bytes, Index unmapped) {
  require_space(file.path(), destination, bytes);
  const Index mapped = MappedFile::suits(file, bytes - unmapped) ? bytes - unmapped : 0;
  claim_space_in(file, destination, {lesser(mapped, bytes - 1), bytes});
}

SharedFile::SharedFile(const Communicator& world, const Destination& destination, const OnRankZero& begin)
    : world_(world) {
  world.on_rank_zero([&] { begin(pending_.emplace(destination)); });
  temporary_ = world.broadcast(pending_ ? pending_->path().string() : "");
  if (!pending_) removal_.emplace(temporary_);
  world.collective_try([&] {
    try {
      file_.emplace(temporary_, world.size() > 1);
    } catch (const RunError& error) {
      throw InputError("{}. Put the {} on a file system that all ranks share", error.what(),
                       destination.noun);
    }
  });
}

void SharedFile::map(Index bytes) {
  world_.collective_try([&] {
    if (!MappedFile::suits(file().file(), bytes)) return;
    mapped_.emplace(file().file(), bytes);
    if (world_.rank() == 0) mapped_->make_pages();
  });
}

void SharedFile::write(Index offset, std::span<const std::byte> bytes) {
  constexpr Index kLeastFlushedEarly = Index{1} << 20;
  if (mapped_) return mapped_->write(offset, bytes);
  parallel_for_ranges(count_of(bytes), 1, [&](Range share) {
    file().write(offset + share.first, bytes.subspan(share.first, share.size()));
  });
  if (count_of(bytes) >= kLeastFlushedEarly)
    file().file().start_flushing(Range{0, count_of(bytes)}.shifted(offset));
}

void SharedFile::close(const OnRankZero& end) {
  mapped_.reset();
  if (end) {
    world_.collective_try([&] { file().file().flush(); });
    world_.on_rank_zero([&] {
      // HDF5 writes through this node's cache, whose pages are older than the other nodes' writes.
      if (world_.size() > 1) file().file().drop_cached_pages();
      end(pending_.value());
    });
  }
  flush();
  world_.collective_try([&] {
    file_.reset();
    if (removal_) removal_->keep();
  });
}

void SharedFile::commit(const std::optional<std::string>& objection) {
  if (pending_) pending_->commit(objection);
}

}  // namespace strata::internal
