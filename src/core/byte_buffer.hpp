// A buffer of bytes that is filled again and again. Unlike a vector, it does not clear the memory that it
// takes.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "core/index.hpp"

namespace strata::internal {

class ByteBuffer {
 public:
  /// The contents are kept only if the buffer has had at least that many bytes before.
  std::span<std::byte> resize(Index bytes) {
    if (bytes > capacity_) {
      *this = {};
      data_.reset(static_cast<std::byte*>(::operator new(bytes)));
      capacity_ = bytes;
    }
    size_ = bytes;
    return this->bytes();
  }

  std::span<std::byte> bytes() const { return {data_.get(), static_cast<std::size_t>(size_)}; }

 private:
  struct Release {
    void operator()(std::byte* data) const { ::operator delete(data); }
  };

  std::unique_ptr<std::byte, Release> data_;
  Index size_ = 0;
  Index capacity_ = 0;
};

}  // namespace strata::internal
