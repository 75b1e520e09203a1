#include "core/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <iostream>

namespace strata::internal {

Mapping::Mapping(Index bytes, int flags, int descriptor)
    : bytes_(bytes),
      start_(static_cast<std::byte*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0))) {
  if (start_ == MAP_FAILED) throw RunError("cannot map {} bytes of memory: {}", bytes, std::strerror(errno));
}

Mapping::Mapping(Index bytes) : Mapping(bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1) {
  advise({0, bytes}, MADV_HUGEPAGE);  // small pages serve too, so a failure is ignored
}

Mapping::Mapping(const File& file, Index bytes) : Mapping(bytes, MAP_SHARED, file.descriptor()) {}

Mapping::~Mapping() {
  if (munmap(start_, bytes_) != 0) std::cerr << "strata: warning: cannot unmap memory\n";
}

int Mapping::advise(Range bytes, int advice) const {
  const Index first = bytes.first - bytes.first % sysconf(_SC_PAGESIZE);
  return madvise(start_ + first, bytes.end - first, advice);
}

bool Mapping::populate(Range bytes) const {
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, from Linux 5.14
  return advise(bytes, kPopulateWrite) == 0;
}

void Mapping::unmap_pages(Range bytes) const {
  advise(bytes, MADV_DONTNEED);  // it fails for locked pages, which then merely stay
}

}  // namespace strata::internal
