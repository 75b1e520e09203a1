// Moves large arrays between a file and compute memory in pieces, through two pinned buffers, so that the
// file system and the GPU work at the same time.
#pragma once

#include <array>
#include <limits>
#include <span>

#include "kernels/common/buffer.hpp"

namespace strata {

/// How many planes of `plane_bytes` make a piece of an array of `planes`: enough to stream at full speed, and
/// little beside the array.
inline Index planes_per_piece(Index planes, Index plane_bytes) {
  constexpr Index kLeastBytes = Index{1} << 18;
  constexpr Index kMostBytes = Index{1} << 25;
  return clamped<Index>(
      clamped(planes * plane_bytes / 32, kLeastBytes, kMostBytes) / greater<Index>(plane_bytes, 1), 1,
      greater<Index>(planes, 1));
}

/// Counts without stopping early, so that it vectorises.
inline bool all_finite(std::span<const float> values) {
  std::size_t finite = 0;
  for (const float value : values) finite += std::abs(value) <= std::numeric_limits<float>::max() ? 1 : 0;
  return finite == values.size();
}

template <class T>
class Uploader {
 public:
  Uploader(Backend& backend, Index capacity)
      : backend_(backend),
        buffers_{{{backend, capacity, Memory::transfer}, {backend, capacity, Memory::transfer}}} {}

  /// Calls `read(host)` while the device is still busy with the last piece, then starts the copy.
  template <class Read>
  void upload(T* destination, Index count, Read read) {
    T* host = buffers_.at(turn_++ % 2).data();
    read(host);
    backend_.synchronize();
    backend_.copy(destination, host, count);
  }

 private:
  Backend& backend_;
  std::array<Buffer<T>, 2> buffers_;
  std::size_t turn_ = 0;
};

/// For each piece of `planes`, `produce(piece)` returns it in compute memory, and `consume(piece, host)` gets
/// a copy while the device is busy with the next.
template <class Produce, class Consume>
void download(Backend& backend, Range planes, Index plane_size, Produce produce, Consume consume) {
  if (planes.empty() || plane_size == 0) return;
  const Index length = planes_per_piece(planes.size(), bytes_of<float>(plane_size));
  Buffer<float> arriving(backend, length * plane_size, Memory::transfer);
  Buffer<float> arrived(backend, length * plane_size, Memory::transfer);
  Range waiting;
  for_each_piece(planes, length, [&](Range piece) {
    backend.copy<float>(arriving.data(), produce(piece), piece.size() * plane_size);
    if (!waiting.empty()) consume(waiting, arrived.data());
    backend.synchronize();
    std::swap(arriving, arrived);
    waiting = piece;
  });
  consume(waiting, arrived.data());
}

}  // namespace strata
