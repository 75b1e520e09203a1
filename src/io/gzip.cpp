#include "io/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "io/checksum.hpp"

namespace strata::internal {
namespace {

/// zlib counts in 32 bits, so it is given this much at a time.
constexpr Index kStepBytes = Index{1} << 18;

Bytef* zlib_bytes(std::byte* bytes) { return reinterpret_cast<Bytef*>(bytes); }

/// zlib does not change its input, but declares it changeable.
Bytef* zlib_input(const std::byte* bytes) {
  return zlib_bytes(const_cast<std::byte*>(bytes));
}  // NOLINT(*-const-cast)

/// The magic number, the method, no flags, no time, the fastest level, and an unknown system.
constexpr std::array<std::uint8_t, 10> kGzipHead{0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 255};
/// A block that is not compressed begins with a byte of flags, its length, and the complement of that.
constexpr Index kPlainBlockHead = 5;
/// A piece ends with the checksum of its plain bytes, which does not go into the file.
constexpr Index kChecksumBytes = 4;

}  // namespace

// The blocks end on a byte boundary, so that those of the next piece can follow them in one stream.
std::vector<std::byte> deflate_piece(std::span<const std::byte> plain) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK)
    throw RunError("zlib could not start to compress");
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ender(&stream, deflateEnd);
  std::vector<std::byte> piece;
  std::vector<std::byte> buffer(kStepBytes);
  for_each_piece({0, count_of(plain)}, kStepBytes, [&](Range step) {
    stream.next_in = zlib_input(&plain[step.first]);
    stream.avail_in = static_cast<uInt>(step.size());
    for (stream.avail_out = 0; stream.avail_out == 0;) {
      stream.next_out = zlib_bytes(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      if (deflate(&stream, step.end < count_of(plain) ? Z_NO_FLUSH : Z_SYNC_FLUSH) == Z_STREAM_ERROR)
        throw RunError("zlib failed to compress");
      piece.insert(piece.end(), buffer.begin(), buffer.end() - stream.avail_out);
    }
  });
  const auto checksum = static_cast<std::uint32_t>(crc32_of(plain));
  std::ranges::copy(std::as_bytes(std::span(&checksum, 1)), std::back_inserter(piece));
  return piece;
}

void inflate_piece(std::span<const std::byte> piece, std::span<std::byte> plain) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw RunError("zlib could not start to decompress");
  const std::unique_ptr<z_stream, int (*)(z_streamp)> ender(&stream, inflateEnd);
  stream.next_in = zlib_input(piece.data());
  stream.next_out = zlib_bytes(plain.data());
  while (stream.total_out < plain.size()) {
    stream.avail_in =
        static_cast<uInt>(lesser<std::size_t>(piece.size() - kChecksumBytes - stream.total_in, kStepBytes));
    stream.avail_out = static_cast<uInt>(lesser<std::size_t>(plain.size() - stream.total_out, kStepBytes));
    if (inflate(&stream, Z_NO_FLUSH) != Z_OK)
      throw RunError("the output does not read back as it was written");
  }
}

GzipWriter::GzipWriter(File& file, Index head_bytes)
    : file_(file), end_(count_of(kGzipHead) + kPlainBlockHead + head_bytes) {}

Range GzipWriter::append(std::span<const std::byte> piece, Index plain_bytes) {
  const Range place{end_, end_ + count_of(piece) - kChecksumBytes};
  std::uint32_t checksum = 0;
  std::memcpy(&checksum, &piece[place.size()], sizeof checksum);
  file_.write(end_, piece.first(place.size()));
  checksum_ = crc32_combine(checksum_, checksum, plain_bytes);
  plain_bytes_ += plain_bytes;
  end_ = place.end;
  return place;
}

std::vector<std::byte> GzipWriter::piece_at(Range place) const {
  std::vector<std::byte> piece(place.size() + kChecksumBytes);
  file_.read(place.first, std::span(piece).first(place.size()));
  return piece;
}

void GzipWriter::finish(std::span<const std::byte> head) {
  constexpr std::array<std::uint8_t, 2> kEmptyLastBlock{3, 0};
  const auto write = [&](const auto& values) {
    file_.write(end_, std::as_bytes(std::span(values)));
    end_ += count_of(std::as_bytes(std::span(values)));
  };
  write(kEmptyLastBlock);
  write(std::array{static_cast<std::uint32_t>(crc32_combine(crc32_of(head), checksum_, plain_bytes_)),
                   static_cast<std::uint32_t>(count_of(head) + plain_bytes_)});
  file_.resize(std::exchange(end_, 0));
  write(kGzipHead);
  write(std::array{std::byte{0}});
  write(std::array{static_cast<std::uint16_t>(head.size()), static_cast<std::uint16_t>(~head.size())});
  write(head);
}

struct Inflater::Stream : z_stream {};

Inflater::Inflater(const std::filesystem::path& path, Index start)
    : file_(path, File::Mode::read),
      start_(start),
      length_(static_cast<Index>(std::filesystem::file_size(path))),
      consumed_(start),
      input_(kStepBytes),
      stream_(std::make_unique<Stream>()) {
  constexpr int kEitherWrapper = 32;
  if (inflateInit2(stream_.get(), MAX_WBITS + kEitherWrapper) != Z_OK)
    throw RunError("zlib could not start to decompress {}", path.string());
}

Inflater::~Inflater() { inflateEnd(stream_.get()); }

void Inflater::read(Index offset, std::span<std::byte> bytes) {
  if (offset < produced_) {
    restart_stream();
    stream_->avail_in = 0;
    consumed_ = start_;
    produced_ = 0;
  }
  std::vector<std::byte> skipped(lesser(offset - produced_, kStepBytes));
  const Index end = offset + count_of(bytes);
  while (produced_ < end) {
    if (has_ended_) restart_stream();  // a gzip file may have several members
    produced_ += inflate_some(produced_ < offset
                                  ? std::span(skipped).first(lesser(offset - produced_, count_of(skipped)))
                                  : bytes.subspan(produced_ - offset, lesser(end - produced_, kStepBytes)));
  }
}

void Inflater::verify() {
  std::vector<std::byte> skipped(kStepBytes);
  while (!has_ended_) produced_ += inflate_some(skipped);
}

void Inflater::restart_stream() {
  if (inflateReset(stream_.get()) != Z_OK) refuse();
  has_ended_ = false;
}

Index Inflater::inflate_some(std::span<std::byte> bytes) {
  if (stream_->avail_in == 0) {
    const auto fetched = std::span(input_).first(clamped<Index>(length_ - consumed_, 0, kStepBytes));
    file_.read(consumed_, fetched);
    consumed_ += count_of(fetched);
    stream_->next_in = zlib_bytes(fetched.data());
    stream_->avail_in = static_cast<uInt>(fetched.size());
  }
  stream_->next_out = zlib_bytes(bytes.data());
  stream_->avail_out = static_cast<uInt>(bytes.size());
  const int status = inflate(stream_.get(), Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END) refuse();
  has_ended_ = status == Z_STREAM_END;
  return count_of(bytes) - stream_->avail_out;
}

void Inflater::refuse() const {
  throw InputError("the compressed data of {} is damaged or cut short. Give a complete file",
                   file_.path().string());
}

}  // namespace strata::internal
