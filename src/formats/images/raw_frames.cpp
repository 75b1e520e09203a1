#include "formats/images/raw_frames.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/threads.hpp"
#include "formats/images/samples.hpp"
#include "geometry/validate.hpp"
#include "io/safety/run_files.hpp"

namespace strata::internal {
namespace {

class RawFrames final : public FrameStack {
 public:
  RawFrames(FrameMetadata facts, RawStorage storage)
      : FrameStack(std::move(facts)), file_(label, File::Mode::read), storage_(storage) {}

  void read(Range frames, Range rows, Samples to) const override {
    const Index size = type.bits / 8;
    const Index count = rows.size() * extent.columns;
    parallel_for_ranges(frames.size(), count * size, [&](Range share) {
      std::vector<std::byte> bytes(share.empty() ? 0 : count * size);
      for (Index frame = share.first; frame < share.end; ++frame) {
        const Index plane = frames.first + frame;
        file_.read(storage_.offset + plane * storage_.gap + extent.offset(plane, rows.first, 0) * size,
                   bytes);
        if (storage_.swapped) swap_bytes(bytes, size);
        convert_samples(type, bytes.data(), count, advanced(to, frame * count));
      }
    });
  }

 private:
  File file_;
  RawStorage storage_;
};

}  // namespace

Frames raw_frames(const std::filesystem::path& path, Index offset, Extent extent, SampleType type,
                  bool swapped) {
  note_input(path, InputKind::pixels);
  return stored_frames(path, extent, type, {offset, 0, swapped});
}

Frames stored_frames(const std::filesystem::path& path, Extent extent, SampleType type, RawStorage storage) {
  validate_scan_extent(extent);
  const auto length = static_cast<Index>(std::filesystem::file_size(path));
  if (storage.offset < 0 ||
      length - storage.offset - (extent.planes - 1) * storage.gap < extent.size() * (type.bits / 8)) {
    throw InputError("{} is cut short: its {} bytes cannot hold {} images of {} x {}. Give a complete file",
                     path.string(), length, extent.planes, extent.rows, extent.columns);
  }
  return std::make_shared<RawFrames>(FrameMetadata{path.string(), extent, {1, 1, extent.columns}, type},
                                     storage);
}

}  // namespace strata::internal
