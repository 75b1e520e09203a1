#include "formats/images/image_files.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "formats/images/raw_frames.hpp"
#include "formats/images/tiff_frames.hpp"
#include "geometry/validate.hpp"
#include "io/safety/run_files.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;
using OpenImages = std::function<Frames(const fs::path&)>;

Frames open_raw(const fs::path& path, const RawLayout& layout) {
  validate_scan_extent({1, layout.rows, layout.columns});
  const Index image_bytes = layout.rows * layout.columns * layout.type.bits / 8;
  const auto length = static_cast<Index>(fs::file_size(path));
  if (length <= layout.offset || (length - layout.offset) % image_bytes != 0) {
    throw InputError(
        "{} has {} bytes, which are not a header of {} and whole images of {} each. Check <<raw-shape>>, "
        "<<raw-type>> and <<raw-offset>>",
        path.string(), length, layout.offset, image_bytes);
  }
  return stored_frames(path, {(length - layout.offset) / image_bytes, layout.rows, layout.columns},
                       layout.type, {layout.offset, 0, is_swapped(layout.big_endian)});
}

/// Opens each file only while it is read, since a process may hold only so many open.
class SeriesFrames final : public FrameStack {
 public:
  SeriesFrames(std::vector<fs::path> files, OpenImages open)
      : FrameStack(FrameMetadata(*open(files.front()))), files_(std::move(files)), open_(std::move(open)) {
    for (const fs::path& file : files_) {
      starts_.push_back(starts_.back() + (extent.planes == 1 ? 1 : open_(file)->extent.planes));
      validate_scan_extent({starts_.back(), extent.rows, extent.columns});
    }
    extent.planes = starts_.back();
    if (files_.size() > 1) label += " to " + files_.back().filename().string();
  }

  void read(Range frames, Range rows, Samples to) const override {
    const Index count = rows.size() * extent.columns;
    for_each_share_of_files(*this, frames.size(), count, [&](Range share) {
      for (Range left = share.shifted(frames.first); !left.empty();) {
        const Index file = std::ranges::upper_bound(starts_, left.first) - starts_.begin() - 1;
        const Range some = intersection(left, {starts_[file], starts_[file + 1]});
        checked(file)->read(some.shifted(-starts_[file]), rows,
                            advanced(to, (some.first - frames.first) * count));
        left.first = some.end;
      }
    });
  }

 private:
  Frames checked(Index file) const try {
    Frames own = open_(files_[file]);
    const Extent expected{starts_[file + 1] - starts_[file], extent.rows, extent.columns};
    if (own->extent != expected || own->type != type) {
      throw InputError(
          "{} holds {} x {} x {} {}, where {} x {} x {} {} are expected. Keep only one scan's images "
          "together",
          own->label, own->extent.planes, own->extent.rows, own->extent.columns, own->type.name(),
          expected.planes, expected.rows, expected.columns, type.name());
    }
    return own;
  } catch (const fs::filesystem_error& error) {
    throw InputError("cannot read {}: {}. Check the path and its permissions", files_[file].string(),
                     error.code().message());
  }

  std::vector<fs::path> files_;
  OpenImages open_;
  std::vector<Index> starts_{0};  ///< the first frame of each file, and then the number of frames
};

ImageFile open_with_header(const fs::path& path, FileKind kind) {
  if (const FileKind own = kind_of(path); own == FileKind::unknown) {
    refuse_format(path);
  } else if (own != kind || (kind != FileKind::png && kind != FileKind::fits && kind != FileKind::edf)) {
    throw InputError("{} is {}, and does not belong in this series of images. Move it away", path.string(),
                     name_of(own));
  }
  return kind == FileKind::png ? open_png(path) : kind == FileKind::fits ? open_fits(path) : open_edf(path);
}

}  // namespace

FileKind image_kind_of(const fs::path& path, const std::optional<RawLayout>& raw) {
  const FileKind named = kind_by_name(path);
  if (raw && (named == FileKind::raw || named == FileKind::unknown)) return FileKind::raw;
  return kind_of(path);
}

Frames image_frames(const std::vector<fs::path>& files, const std::optional<RawLayout>& raw) {
  const FileKind kind = image_kind_of(files.at(0), raw);
  if (kind == FileKind::tiff) return tiff_frames(files);
  for (const fs::path& file : files) note_input(file, InputKind::pixels);
  return std::make_shared<SeriesFrames>(files, [kind, raw](const fs::path& file) {
    return kind == FileKind::raw ? open_raw(file, *raw) : open_with_header(file, kind).frames;
  });
}

std::optional<double> exposure_of(const fs::path& path) {
  const FileKind kind = kind_by_name(path);
  if (kind != FileKind::fits && kind != FileKind::edf) return std::nullopt;
  return open_with_header(path, kind).exposure;
}

}  // namespace strata::internal
