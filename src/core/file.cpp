#include "core/file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

namespace strata::internal {
namespace {

int open_flags(File::Mode mode) {
  constexpr std::array kFlags{O_RDONLY, O_RDWR, O_RDWR | O_CREAT, O_RDWR | O_CREAT | O_EXCL};
  return O_CLOEXEC | kFlags.at(static_cast<std::size_t>(mode));
}

}  // namespace

FileError::FileError(const char* doing, const std::filesystem::path& path, int number)
    : RunError("cannot {} {}: {}", doing, path.string(), std::strerror(number)), number_(number) {}

const char* FileError::reason() const { return std::strerror(number_); }

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), open_flags(mode), 0666)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() {
  if (close(descriptor_) != 0) std::cerr << "strata: warning: cannot close " << path_.string() << '\n';
}

void File::fail(const char* doing) const { throw FileError(doing, path_, errno); }

void File::read(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("read");
    if (count == 0) throw RunError("cannot read {}: it is cut short", path_.string());
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::write(Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail("write");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void File::resize(Index bytes) {
  if (ftruncate(descriptor_, bytes) != 0) fail("make room in");
}

bool File::claim_space(Index bytes, Index offset) {
  if (bytes == 0 || fallocate(descriptor_, 0, offset, bytes) == 0) return true;
  if (errno != EOPNOTSUPP) fail("make room in");
  return false;
}

bool File::is_in_memory() const {
  struct statfs system {};
  return fstatfs(descriptor_, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

void File::start_flushing(Range bytes) const {
  // This is only advice. An error of the disk is reported by flush().
  sync_file_range(descriptor_, bytes.first, bytes.size(), SYNC_FILE_RANGE_WRITE);
}

void File::flush() {
  if (fsync(descriptor_) != 0) fail("write");
}

void File::drop_cached_pages(Range bytes) const {
  // The kernel drops only whole pages, and may cache a file in pages as large as this.
  constexpr Index kLargestPage = Index{1} << 21;
  const Index first = bytes.first / kLargestPage * kLargestPage;
  errno = posix_fadvise(descriptor_, first, divide_up(bytes.end, kLargestPage) * kLargestPage - first,
                        POSIX_FADV_DONTNEED);
  if (errno != 0) fail("read");
}

void File::bypass_nfs_cache() {
  struct statfs system {};
  if (fstatfs(descriptor_, &system) != 0) fail("open");
  // NFS, unlike a disk, takes direct transfers of any length and alignment.
  if (system.f_type == NFS_SUPER_MAGIC && fcntl(descriptor_, F_SETFL, O_DIRECT) != 0) fail("open");
}

bool File::try_lock() {
  // The lock is on a byte far beyond the end of any file, since SMB denies other processes access to locked
  // bytes.
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  lock.l_start = Index{1} << 62;
  lock.l_len = 1;
  return fcntl(descriptor_, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

std::string first_bytes_of(const std::filesystem::path& path, Index count) {
  std::string bytes(count, '\0');
  bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), count).gcount());
  return bytes;
}

void flush_folder(const std::filesystem::path& folder) try {
  File(folder, File::Mode::read).flush();
} catch (const FileError&) {
  // If the folder is not flushed, a crash can only bring back what its names held before.
}

}  // namespace strata::internal
