#include "core/mapped_file.hpp"

#include <cstring>

#include "core/threads.hpp"

namespace strata::internal {

bool MappedFile::suits(const File& file, Index bytes) {
  constexpr Index kLeastBytes = Index{1} << 25;
  return bytes >= kLeastBytes && file.is_in_memory();
}

void MappedFile::make_pages() {
  making_pages_ = std::async(std::launch::async, [this] { file_.claim_space(bytes_); });
}

void MappedFile::write(Index offset, std::span<const std::byte> bytes) {
  // A piece has a page table to itself, so that no two threads wait for the lock of one.
  constexpr Index kPieceBytes = Index{1} << 21;
  if (const std::shared_future own = making_pages_; own.valid()) own.get();
  const Range all = Range{0, count_of(bytes)}.shifted(offset);
  const Index first = offset / kPieceBytes;
  parallel_for_each(bytes.empty() ? 0 : divide_up(all.end, kPieceBytes) - first, [&](Index number) {
    const Range piece = intersection(Range{0, kPieceBytes}.shifted((first + number) * kPieceBytes), all);
    const auto own = bytes.subspan(piece.first - offset, piece.size());
    if (!mapping_.populate(piece)) return file_.write(piece.first, own);
    std::memcpy(mapping_.data() + piece.first, own.data(), own.size());
    mapping_.unmap_pages(piece);
  });
}

}  // namespace strata::internal
