#include "formats/header_volume.hpp"

#include <mutex>

#include "formats/images/raw_frames.hpp"
#include "formats/images/samples.hpp"
#include "io/gzip.hpp"
#include "io/headers/volume_header.hpp"
#include "io/safety/run_files.hpp"

namespace strata::internal {
namespace {

/// The slices of one compressed stream. Reading them in rising order is quickest.
class InflatedFrames final : public FrameStack {
 public:
  explicit InflatedFrames(const VolumeHeader& header)
      : FrameStack({header.data_file.string(),
                    header.extent,
                    {1, header.extent.rows, header.extent.columns},
                    sample_type(header.type)}),
        inflater_(header.data_file, header.stream_start.value()),
        offset_(header.offset),
        swapped_(header.is_big_endian) {}

  void read(Range frames, Range rows, Samples to) const override {
    const std::scoped_lock lock(turn_);
    const Index size = type.bits / 8;
    const Index count = rows.size() * extent.columns;
    std::vector<std::byte> bytes(count * size);
    for (Index frame = frames.first; frame < frames.end; ++frame) {
      inflater_.read(offset_ + extent.offset(frame, rows.first, 0) * size, bytes);
      if (swapped_) swap_bytes(bytes, size);
      convert_samples(type, bytes.data(), count, advanced(to, (frame - frames.first) * count));
    }
    if (frames.end == extent.planes) inflater_.verify();
  }

 private:
  mutable std::mutex turn_;
  mutable Inflater inflater_;
  Index offset_;
  bool swapped_;
};

Frames slices_of(const VolumeHeader& header) {
  const std::filesystem::path& path = header.data_file;
  if (!header.stream_start)
    return raw_frames(path, header.offset, header.extent, sample_type(header.type), header.is_big_endian);
  note_input(path, InputKind::pixels);
  if (header.voxel_bytes() / kHighestCompression > static_cast<Index>(std::filesystem::file_size(path))) {
    throw InputError("{} is cut short: it cannot hold {} x {} x {} voxels. Give a complete file",
                     path.string(), header.extent.columns, header.extent.rows, header.extent.planes);
  }
  return std::make_shared<InflatedFrames>(header);
}

}  // namespace

bool is_header_volume(const std::filesystem::path& path) {
  std::error_code absent;
  return header_format_of(path) != nullptr && std::filesystem::is_regular_file(path, absent) &&
         first_bytes_of(path, 4) != "\x89HDF";
}

VolumeInput open_header_volume(const std::filesystem::path& path) try {
  const File readable(path, File::Mode::read);
  note_input(path, InputKind::text);
  const VolumeHeader header = header_format_of(path)->read(path);
  return {slices_of(header), header.grid, header.lowest, header.step};
} catch (const FileError& error) {
  throw InputError("{}. Check the path and its permissions", error.what());
}

}  // namespace strata::internal
