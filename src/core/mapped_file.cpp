#include "core/mapped_file.hpp"

#include <cstring>

#include "core/threads.hpp"

namespace strata::internal {

bool MappedFile::suits(const File& file, Index bytes) {
  constexpr Index kLeastBytes = Index{1} << 25;
  return bytes >= kLeastBytes && file.is_in_memory();
}

void MappedFile::make_pages() {
  allocated_ = 0;
  allocator_ = std::jthread([this](const std::stop_token& stop) { allocate(stop); });
}

void MappedFile::allocate(const std::stop_token& stop) {
  constexpr Index kAllocatedAtOnce = Index{1} << 24;
  std::unique_lock lock(mutex_);
  while (allocated_ < bytes_ && changed_.wait(lock, stop, [&] { return writers_ == 0; }) &&
         !stop.stop_requested()) {
    const Index first = allocated_;
    Index end = lesser(first + kAllocatedAtOnce, bytes_);
    lock.unlock();
    try {
      file_.claim_space(end - first, first);
    } catch (const FileError&) {
      end = bytes_;  // The write that finds no page reports it.
    }
    lock.lock();
    allocated_ = end;
    changed_.notify_all();
  }
}

void MappedFile::write(Index offset, std::span<const std::byte> bytes) {
  const auto count_writers = [&](Index change) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return allocated_ >= lesser(offset + count_of(bytes), bytes_); });
    writers_ += change;
    changed_.notify_all();
  };
  count_writers(1);
  try {
    copy(offset, bytes);
  } catch (...) {
    count_writers(-1);
    throw;
  }
  count_writers(-1);
}

void MappedFile::copy(Index offset, std::span<const std::byte> bytes) {
  // A piece has a page table to itself, so that no two threads wait for the lock of one.
  constexpr Index kPieceBytes = Index{1} << 21;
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
