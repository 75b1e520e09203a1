// Writes a gzip file from pieces that were compressed apart, and reads a gzip or zlib stream that lies in a
// file.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/file.hpp"

namespace strata::internal {

/// No stream is compressed by more than this factor.
inline constexpr Index kHighestCompression = 1032;

/// Compresses one piece of a gzip file, on any thread. The result is at most encoded_bound() long.
std::vector<std::byte> deflate_piece(std::span<const std::byte> plain);
/// Undoes that. It throws a RunError unless `piece` fills `plain`.
void inflate_piece(std::span<const std::byte> piece, std::span<std::byte> plain);

/// Joins such pieces into one gzip member. The data begins with a head that is given last, and not
/// compressed.
class GzipWriter {
 public:
  /// It keeps a reference to `file`. The head has less than 64 KiB.
  GzipWriter(File& file, Index head_bytes);

  /// Returns the place of the piece, for piece_at().
  Range append(std::span<const std::byte> piece, Index plain_bytes);
  /// For inflate_piece() alone.
  std::vector<std::byte> piece_at(Range place) const;

  void finish(std::span<const std::byte> head);

 private:
  File& file_;
  Index end_;
  std::uint32_t checksum_ = 0;
  Index plain_bytes_ = 0;
};

/// A stream that is damaged or cut short is an InputError.
class Inflater {
 public:
  /// The stream begins at the byte `start` of the file.
  Inflater(const std::filesystem::path& path, Index start);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// `offset` counts decompressed bytes. Going back starts again from the beginning, and so is slow.
  void read(Index offset, std::span<std::byte> bytes);

  /// Reads on to the stream's checksum, and checks it.
  void verify();

 private:
  struct Stream;

  void restart_stream();
  Index inflate_some(std::span<std::byte> bytes);
  [[noreturn]] void refuse() const;

  File file_;
  Index start_;
  Index length_;
  Index consumed_;      ///< the offset in the file of the next bytes to fetch
  Index produced_ = 0;  ///< the offset in the decompressed stream
  bool has_ended_ = false;
  std::vector<std::byte> input_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace strata::internal
