#include "pipeline/scan_cache.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "core/signals.hpp"
#include "core/text.hpp"
#include "io/safety/destination.hpp"

namespace strata::internal {
namespace {

/// Collective.
Range hull_over(const Communicator& ranks, Range own) {
  const Index end = ranks.max(own.empty() ? 0 : own.end);
  return {ranks.min(own.empty() ? end : own.first), end};
}

/// A file that has no name, and lies in memory. Other processes open it through this one's descriptor.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("strata", MFD_CLOEXEC)) {}
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  std::string path() const { return fmt::format("/proc/{}/fd/{}", getpid(), descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

ScanCache::ScanCache(Session& session, Scan& scan) : session_(session) {
  if (!scan.projections->is_compressed) return;
  scan.projections = views_ = std::make_shared<CachedFrames>(scan.projections);
  scan.for_each_reference([&](Frames& frames) {
    if (frames->is_compressed) frames = references_.emplace_back(std::make_shared<CachedFrames>(frames));
  });
}

Index ScanCache::bytes_for(Block block) const {
  Index bytes = views_->bytes_for(block);
  for (const auto& frames : references_) bytes += frames->bytes_for({{0, frames->extent.planes}, block.rows});
  return bytes;
}

Range ScanCache::rows_that_fit(Block block, Range wanted, Index bytes) const {
  if (bytes_for(block) > bytes) return {};
  for (Index more = wanted.size();; more = more * 7 / 8) {
    const Range rows = intersection({block.rows.first - more, block.rows.end + more}, wanted);
    if (bytes_for({block.planes, rows}) <= bytes) return rows;
  }
}

Index ScanCache::free_scratch_bytes() const {
  const auto& folder = session_.run_config().scratch;
  std::error_code unreachable;
  const auto room = folder ? std::filesystem::space(*folder, unreachable).available : 0;
  return unreachable ? 0 : static_cast<Index>(room);
}

std::shared_ptr<const Mapping> ScanCache::shared_memory(Index bytes, bool in_scratch) const {
  const Communicator& node = session_.node();
  std::shared_ptr<const Mapping> memory;
  std::optional<MemoryFile> in_memory;
  std::optional<TemporaryPath> removal;
  std::string path;
  FileIdentity identity;
  try {
    node.on_rank_zero([&] {
      if (!in_scratch && node.size() == 1) {
        memory = std::make_shared<Mapping>(bytes);
        return;
      }
      path = in_scratch
                 ? temporary_name_for(std::filesystem::path(session_.run_config().scratch.value()) / "strata")
                       .string()
                 : in_memory.emplace().path();
      if (in_scratch) removal.emplace(path);
      File file(path, in_scratch ? File::Mode::create_new : File::Mode::write);
      if (!in_scratch || !file.claim_space(bytes)) file.resize(bytes);
      identity = identity_of(path).value();
    });
    if (memory) return memory;
    path = node.broadcast(path);
    const auto inode = node.wrapping_sum(identity.inode);
    node.collective_try([&] {
      // In a container of its own, a rank would find another process under that number.
      if (identity_of(path).value().inode != inode) throw RunError("{} is another file", path);
      memory = std::make_shared<Mapping>(File(path, File::Mode::write), bytes);
    });
    return memory;
  } catch (const CollectiveError&) {
    return nullptr;  // The run only takes longer without it.
  }
}

void ScanCache::keep(Range views, Range rows, Range later, Index spare_bytes) {
  if (!views_) return;
  const Communicator& node = session_.node();
  Block block{hull_over(node, views), hull_over(node, rows)};
  const Range wanted = hull(block.rows, hull_over(node, later));
  if (block.rows.empty() || (serves(block.rows) && intersection(block.planes, kept_.planes) == block.planes))
    return;
  kept_ = {};
  views_->keep_nothing();
  for (const auto& frames : references_) frames->keep_nothing();
  const Range in_memory = rows_that_fit(block, wanted, node.sum(spare_bytes / 2));
  const Range in_scratch = rows_that_fit(block, wanted, node.min(free_scratch_bytes()) / 2);
  const bool uses_scratch = in_scratch.size() > in_memory.size();
  block.rows = uses_scratch ? in_scratch : in_memory;
  const auto memory = block.rows.empty() ? nullptr : shared_memory(bytes_for(block), uses_scratch);
  if ((!memory || block.rows != wanted) && !std::exchange(has_advised_, true)) {
    session_.log().line(
        "", format_message("the scan is decompressed more than once, since a node has no room for its {}. "
                           "A folder for <<scratch>> would spare that",
                           format_bytes(bytes_for({block.planes, wanted}))));
  }
  if (!memory) return;
  kept_ = block;
  views_->keep(block, memory, 0, uses_scratch);
  Index offset = views_->bytes_for(block);
  for (const auto& frames : references_) {
    const Block all{{0, frames->extent.planes}, block.rows};
    frames->keep(all, memory, offset, uses_scratch);
    offset += frames->bytes_for(all);
  }
}

}  // namespace strata::internal
