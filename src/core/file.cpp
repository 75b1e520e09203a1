#include "core/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>

#include "core/error.hpp"

namespace strata {

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)),
      descriptor_(
          open(path_.c_str(),
               O_CLOEXEC | (mode == Mode::read ? O_RDONLY : O_RDWR) | (mode == Mode::create ? O_CREAT : 0),
               0666)) {
  if (descriptor_ < 0) fail("open");
}

File::~File() {
  if (close(descriptor_) != 0) std::cerr << "strata: warning: cannot close " << path_.string() << '\n';
}

void File::fail(const char* doing) const {
  throw RunError("cannot {} {}: {}", doing, path_.string(), std::strerror(errno));
}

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

void File::claim_space(Index bytes) {
  if (bytes > 0 && fallocate(descriptor_, 0, 0, bytes) != 0 && errno != EOPNOTSUPP) fail("make room in");
}

void File::flush() {
  if (fsync(descriptor_) != 0) fail("write");
}

}  // namespace strata
