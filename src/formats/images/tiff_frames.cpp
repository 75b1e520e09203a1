#include "formats/images/tiff_frames.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "formats/images/raw_frames.hpp"
#include "formats/images/samples.hpp"
#include "geometry/validate.hpp"
#include "io/safety/run_files.hpp"
#include "io/tiff.hpp"

namespace strata::internal {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// Describes the current page. A strip is treated as a tile that is as wide as the image.
FrameMetadata facts_of_page(const Tiff& tiff) {
  const auto size = [&](std::uint32_t tag) { return Index{tiff.tag<std::uint32_t>(tag)}; };
  const auto format = tiff.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  FrameMetadata facts{tiff.name(),
                      {1, size(TIFFTAG_IMAGELENGTH), size(TIFFTAG_IMAGEWIDTH)},
                      {},
                      {format == SAMPLEFORMAT_IEEEFP ? SampleKind::floating
                       : format == SAMPLEFORMAT_INT  ? SampleKind::signed_integer
                                                     : SampleKind::unsigned_integer,
                       tiff.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)}};
  if (tiff.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1 || format > SAMPLEFORMAT_VOID ||
      !is_convertible(facts.type)) {
    throw InputError("{} holds colour, complex or odd-sized samples. Save it in grey, as integers or floats",
                     tiff.name());
  }
  validate_scan_extent(facts.extent);
  facts.is_compressed = tiff.tag<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
  facts.chunk = TIFFIsTiled(tiff.get()) != 0
                    ? Extent{1, size(TIFFTAG_TILELENGTH), size(TIFFTAG_TILEWIDTH)}
                    : Extent{1, lesser(size(TIFFTAG_ROWSPERSTRIP), facts.extent.rows), facts.extent.columns};
  // A damaged header must not cause a huge allocation, so a page is refused if no compression could fit it
  // into the file.
  constexpr double kAlwaysPlausible = 1 << 26;
  constexpr double kBestCompression = 5000;
  const double bytes = static_cast<double>(greater(facts.extent.rows, facts.chunk.rows)) *
                       static_cast<double>(greater(facts.extent.columns, facts.chunk.columns)) *
                       static_cast<double>(facts.type.bits) / 8;
  const auto length = static_cast<double>(std::filesystem::file_size(tiff.name()));
  tiff.require(facts.chunk.rows > 0 && facts.chunk.columns > 0 &&
               bytes <= greater(kAlwaysPlausible, kBestCompression * length));
  return facts;
}

void read_rows(const Tiff& tiff, const FrameMetadata& page, Range rows, Samples to) {
  const Extent tile = page.chunk;
  const Index columns = page.extent.columns;
  const Index pitch = divide_up(tile.columns * page.type.bits, 8);
  std::vector<std::byte> bytes(tile.rows * pitch);
  for_each_aligned_piece(rows, tile.rows, [&](Range some) {
    const Index top = some.first / tile.rows * tile.rows;
    for_each_piece({0, columns}, tile.columns, [&](Range across) {
      const auto x = static_cast<std::uint32_t>(across.first);
      const auto y = static_cast<std::uint32_t>(top);
      const bool tiled = TIFFIsTiled(tiff.get()) != 0;
      const Index wanted = (tiled ? tile.rows : lesser(tile.rows, page.extent.rows - top)) * pitch;
      tiff.require(wanted == (tiled ? TIFFReadEncodedTile(tiff.get(), TIFFComputeTile(tiff.get(), x, y, 0, 0),
                                                          bytes.data(), wanted)
                                    : TIFFReadEncodedStrip(tiff.get(), TIFFComputeStrip(tiff.get(), y, 0),
                                                           bytes.data(), wanted)));
      for (Index row = some.first; row < some.end; ++row)
        convert_samples(page.type, &bytes[(row - top) * pitch], across.size(),
                        advanced(to, (row - rows.first) * columns + across.first));
    });
  });
}

struct Page {
  Index file;
  std::uint64_t directory;  ///< the offset of the page's directory; 0 in a file that should have one page
};

/// Lists the pages of a file, leaving out thumbnails.
std::vector<Page> pages_of(const Tiff& tiff, Index file) {
  std::vector<Page> pages;
  do {
    if ((tiff.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0)
      pages.push_back({file, TIFFCurrentDirOffset(tiff.get())});
  } while (count_of(pages) <= kMaxViews && tiff.next_page());
  tiff.require(!pages.empty() && TIFFSetSubDirectory(tiff.get(), pages.front().directory) == 1);
  return pages;
}

class TiffFrames final : public FrameStack {
 public:
  TiffFrames(FrameMetadata facts, Paths files, std::vector<Page> pages)
      : FrameStack(std::move(facts)), files_(std::move(files)), pages_(std::move(pages)) {}

  void read(Range frames, Range rows, Samples to) const override {
    const Index count = rows.size() * extent.columns;
    for_each_share_of_files(*this, frames.size(), count, [&](Range share) {
      for (Index frame = share.first; frame < share.end; ++frame)
        read_page(pages_[frames.first + frame], rows, advanced(to, frame * count));
    });
  }

 private:
  void read_page(Page page, Range rows, Samples to) const {
    const std::filesystem::path& file = files_[page.file];
    const Tiff tiff = page.directory == 0 ? Tiff(file) : Tiff(file, page.directory);
    if (page.directory == 0 && TIFFLastDirectory(tiff.get()) == 0 && pages_of(tiff, 0).size() > 1) {
      throw InputError("{} has several pages, and {} one. Keep only one scan's images together", tiff.name(),
                       files_.front().string());
    }
    const FrameMetadata own = facts_of_page(tiff);
    if (own.extent.rows != extent.rows || own.extent.columns != extent.columns || own.type != type) {
      throw InputError(
          "{} has an image of {} x {} {}, and the first is {} x {} {}. Keep only one scan's images together",
          tiff.name(), own.extent.rows, own.extent.columns, own.type.name(), extent.rows, extent.columns,
          type.name());
    }
    read_rows(tiff, own, rows, to);
  }

  Paths files_;
  std::vector<Page> pages_;
};

/// The number of images that ImageJ's description states, or else 1. In a stack beyond 4 GiB, ImageJ writes a
/// directory only for the first image, and puts the others directly behind it.
Index imagej_image_count(const Tiff& tiff) {
  const std::string description = tiff.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  const std::string key = "\nimages=";
  const std::size_t at = description.find(key);
  return description.starts_with("ImageJ=") && at != std::string::npos
             ? std::strtoll(description.c_str() + at + key.size(), nullptr, 10)
             : 1;
}

}  // namespace

Frames tiff_frames(const Paths& files) {
  for (const std::filesystem::path& file : files) note_input(file, InputKind::pixels);
  const Tiff first(files.at(0));
  std::vector<Page> pages = pages_of(first, 0);
  FrameMetadata facts = facts_of_page(first);
  const bool single_pages = pages.size() == 1;
  if (const Index images = imagej_image_count(first); single_pages && files.size() == 1 && images > 1) {
    first.require(first.tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                  facts.type.bits % 8 == 0);
    return raw_frames(files.front(), static_cast<Index>(TIFFGetStrileOffset(first.get(), 0)),
                      {images, facts.extent.rows, facts.extent.columns}, facts.type,
                      TIFFIsByteSwapped(first.get()) != 0);
  }
  for (Index file = 1; file < count_of(files); ++file) {
    const auto more = single_pages ? std::vector{Page{file, 0}} : pages_of(Tiff(files[file]), file);
    pages.insert(pages.end(), more.begin(), more.end());
  }
  facts.extent.planes = count_of(pages);
  facts.chunk = {1, lesser(facts.chunk.rows, facts.extent.rows), facts.extent.columns};
  if (files.size() > 1) facts.label += " to " + files.back().filename().string();
  validate_scan_extent(facts.extent);
  return std::make_shared<TiffFrames>(std::move(facts), files, std::move(pages));
}

}  // namespace strata::internal
