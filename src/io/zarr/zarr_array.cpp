#include "io/zarr/zarr_array.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>

#include "core/file.hpp"
#include "core/half.hpp"
#include "core/threads.hpp"

namespace strata::internal {
namespace {

/// A chunk's place in its shard. Both numbers are -1 if it is absent.
struct IndexEntry {
  Index offset = -1;
  Index bytes = -1;
};

Extent chunks_in_shard(const ZarrArray& array) {
  const Extent shard = array.shard.value();
  return {shard.planes / array.chunk.planes, shard.rows / array.chunk.rows,
          shard.columns / array.chunk.columns};
}

Index number_in_shard(const ZarrArray& array, Extent corner) {
  const Extent shard = array.shard.value();
  return chunks_in_shard(array).offset(corner.planes % shard.planes / array.chunk.planes,
                                       corner.rows % shard.rows / array.chunk.rows,
                                       corner.columns % shard.columns / array.chunk.columns);
}

IndexEntry place_in(const File& file, const ZarrArray& array, Extent corner) {
  const auto length = static_cast<Index>(std::filesystem::file_size(file.path()));
  if (!array.shard) return {0, length};
  const Index index_bytes =
      bytes_of<IndexEntry>(chunks_in_shard(array).size()) + (array.has_index_checksum ? 4 : 0);
  IndexEntry place;
  file.read((array.has_index_first ? 0 : greater<Index>(length - index_bytes, 0)) +
                bytes_of<IndexEntry>(number_in_shard(array, corner)),
            std::as_writable_bytes(std::span(&place, 1)));
  if ((place.offset != -1 || place.bytes != -1) &&
      (place.offset < 0 || place.bytes < 0 || place.bytes > length - place.offset))
    throw RunError("the index of {} is damaged", file.path().string());
  return place;
}

void fill_chunk(const ZarrArray& array, std::span<std::byte> samples) {
  const double value = array.fill.value();
  const VoxelType type = array.type;
  const auto single = static_cast<float>(value);
  constexpr double kLargestInteger = 9e18;
  const std::uint64_t bits =
      type.kind != 'f'
          ? static_cast<std::uint64_t>(std::llround(clamped(value, -kLargestInteger, kLargestInteger)))
      : type.bits == 64                  ? std::bit_cast<std::uint64_t>(value)
      : type.bits == 32                  ? std::bit_cast<std::uint32_t>(single)
      : std::abs(single) <= kLargestHalf ? to_half(single)
                                         : 0xFFFFU;
  for (Index i = 0; i < count_of(samples); ++i) {
    const Index byte = i % type.bytes();
    samples[i] = static_cast<std::byte>(bits >> 8 * (array.is_big_endian ? type.bytes() - 1 - byte : byte));
  }
}

/// Several threads may add chunks at once.
class ShardFile {
 public:
  ShardFile(const std::filesystem::path& path, Index chunks)
      : file_(path, File::Mode::create), index_(chunks) {}

  void add(Index number, std::span<const std::byte> chunk) {
    index_[number] = {end_.fetch_add(count_of(chunk)), count_of(chunk)};
    file_.write(index_[number].offset, chunk);
  }

  void finish() {
    file_.write(end_, std::as_bytes(std::span(index_)));
    file_.flush();
  }

 private:
  File file_;
  std::vector<IndexEntry> index_;
  std::atomic<Index> end_ = 0;
};

}  // namespace

std::filesystem::path ZarrArray::file_of(Extent corner) const {
  const Extent piece = shard.value_or(chunk);
  return folder / fmt::format("{0}{2}{1}{3}{1}{4}", prefix, separator, corner.planes / piece.planes,
                              corner.rows / piece.rows, corner.columns / piece.columns);
}

std::span<std::byte> ZarrArray::load(Extent corner, Range planes, ChunkBuffers& buffers) const {
  const std::filesystem::path path = file_of(corner);
  std::optional<File> file;
  if (!fill || std::filesystem::exists(path)) file.emplace(path, File::Mode::read);
  const IndexEntry place = file ? place_in(*file, *this, corner) : IndexEntry();
  if (!file || place.bytes < 0) {
    if (!fill) throw RunError("{} lacks a chunk", path.string());
    fill_chunk(*this, buffers.data.resize(chunk_bytes()));
  } else if (codecs.empty() && place.bytes == chunk_bytes()) {
    const Index plane_bytes = chunk.plane_size() * type.bytes();
    file->read(
        place.offset + planes.first * plane_bytes,
        buffers.data.resize(place.bytes).subspan(planes.first * plane_bytes, planes.size() * plane_bytes));
  } else {
    file->read(place.offset, buffers.data.resize(lesser(place.bytes, 2 * encoded_bound(chunk_bytes()))));
    if (!decode(codecs, chunk_bytes(), buffers)) throw RunError("{} is damaged or cut short", path.string());
  }
  return buffers.data.bytes();
}

void ZarrArray::write_layer(Index first,
                            const std::function<void(Extent, std::span<std::byte>)>& make) const {
  const Extent piece = shard.value_or(chunk);
  const Extent files = file_counts();
  const Extent within = shard ? chunks_in_shard(*this) : Extent{1, 1, 1};
  const auto corner_of = [&](Index file, Index number) {
    return Extent{first, file / files.columns * piece.rows + number / within.columns * chunk.rows,
                  file % files.columns * piece.columns + number % within.columns * chunk.columns};
  };
  std::deque<ShardFile> shards;
  for (Index file = 0; shard && file < files.plane_size(); ++file)
    shards.emplace_back(file_of(corner_of(file, 0)), within.size());
  // Consecutive tasks go to different files, since a file admits one writer at a time.
  parallel_for_each(files.plane_size() * within.size(), [&](Index task) {
    thread_local ChunkBuffers buffers;
    const Index file = task % files.plane_size();
    const Index number = task / files.plane_size();
    const Extent corner = corner_of(file, number);
    if (corner.rows >= extent.rows || corner.columns >= extent.columns) return;
    make(corner, buffers.data.resize(chunk_bytes()));
    encode(codecs, buffers);
    if (shard) return shards[file].add(number, buffers.data.bytes());
    File own(file_of(corner), File::Mode::create);
    own.write(0, buffers.data.bytes());
    own.flush();
  });
  parallel_for_each(count_of(shards), [&](Index file) { shards[file].finish(); });
}

}  // namespace strata::internal
