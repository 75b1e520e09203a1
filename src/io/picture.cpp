#include "io/picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "io/safety/pending_file.hpp"

namespace strata::internal {
namespace {

constexpr Index kLetterWidth = 4;

/// The strokes of a seven-segment display, and then a decimal point. Each is a range of columns and a range
/// of rows within a letter.
constexpr std::array<std::pair<Range, Range>, 8> kStrokes{{{{0, 4}, {0, 1}},
                                                           {{3, 4}, {0, 4}},
                                                           {{3, 4}, {3, 7}},
                                                           {{0, 4}, {6, 7}},
                                                           {{0, 1}, {3, 7}},
                                                           {{0, 1}, {0, 4}},
                                                           {{0, 4}, {3, 4}},
                                                           {{1, 2}, {6, 7}}}};

unsigned strokes_of(char letter) {
  constexpr std::array kDigits{0x3FU, 0x06U, 0x5BU, 0x4FU, 0x66U, 0x6DU, 0x7DU, 0x07U, 0x7FU, 0x6FU};
  return letter >= '0' && letter <= '9' ? kDigits.at(letter - '0')
         : letter == '-'                ? 0x40U
         : letter == '.'                ? 0x80U
                                        : 0U;
}

/// The letters from a to z on 3 x 5 dots. Each octal digit is one row of dots, from the top.
constexpr std::array kLetterDots{025755U, 065656U, 034443U, 065556U, 074647U, 074644U, 034553U,
                                 055755U, 072227U, 011152U, 055655U, 044447U, 057755U, 065555U,
                                 025552U, 065644U, 025563U, 065655U, 034216U, 072222U, 055557U,
                                 055552U, 055775U, 055255U, 055222U, 071247U};

}  // namespace

GreyScale grey_scale_for(std::span<const float> samples, double saturated) {
  std::vector<float> values(samples.begin(), samples.end());
  const auto quantile = [&](double share) {
    const auto at = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  return {quantile(saturated), quantile(1 - saturated)};
}

Picture::Picture(Index width, Index height) : width_(width), height_(height), pixels_(width * height, 64) {}

void Picture::draw(Index left, Index top, std::span<const float> samples, Index width, Index zoom,
                   GreyScale scale) {
  const Index height = zoom * count_of(samples) / width;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < zoom * width; ++x) {
      const float share = (samples[y / zoom * width + x / zoom] - scale.black) / (scale.white - scale.black);
      pixels_[(top + height - 1 - y) * width_ + left + x] =
          static_cast<std::uint8_t>(std::lround(255 * clamped(share, 0.0F, 1.0F)));
    }
  }
}

void Picture::whiten(Index left, Index top, Range across, Range down, Index zoom) {
  for (Index y = top + zoom * down.first; y < top + zoom * down.end; ++y) {
    for (Index x = left + zoom * across.first; x < lesser(left + zoom * across.end, width_); ++x)
      pixels_[y * width_ + x] = 255;
  }
}

void Picture::print(Index left, Index top, const std::string& text, Index zoom) {
  for (const char letter : text) {
    for (std::size_t stroke = 0; stroke < kStrokes.size(); ++stroke) {
      if ((strokes_of(letter) >> stroke & 1U) != 0)
        whiten(left, top, kStrokes.at(stroke).first, kStrokes.at(stroke).second, zoom);
    }
    const unsigned dots = letter >= 'a' && letter <= 'z' ? kLetterDots.at(letter - 'a') : 0;
    for (Index dot = 0; dot < 15; ++dot) {
      if ((dots >> dot & 1U) != 0)
        whiten(left, top, Range{2, 3}.shifted(-(dot % 3)), Range{6, 7}.shifted(-(dot / 3)), zoom);
    }
    left += zoom * (kLetterWidth + (dots == 0 ? 1 : 0));
  }
}

std::vector<std::byte> Picture::png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width_);
  image.height = static_cast<png_uint_32>(height_);
  image.format = PNG_FORMAT_GRAY;
  image.flags = PNG_IMAGE_FLAG_FAST;  // thorough compression takes longer than a small scan's FBP
  png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> bytes(length);
  if (png_image_write_to_memory(&image, bytes.data(), &length, 0, pixels_.data(), 0, nullptr) == 0)
    throw RunError("cannot encode a picture: {}", static_cast<const char*>(image.message));
  bytes.resize(length);
  return bytes;
}

void Picture::save_png(const Destination& destination) const { save_bytes(destination, png()); }

bool could_be_own_picture(const std::filesystem::path& path) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  const bool is_grey = std::filesystem::is_regular_file(path) &&
                       png_image_begin_read_from_file(&image, path.c_str()) != 0 &&
                       image.format == PNG_FORMAT_GRAY;
  png_image_free(&image);
  return is_grey;
}

std::vector<float> shrunk(std::span<const float> slices, Extent extent, Index stride) {
  const Extent small = shrunk(extent, stride);
  std::vector<float> means(small.size());
  for (Index line = 0; line < extent.planes * extent.rows; ++line) {
    float* to = &means[small.offset(line / extent.rows, line % extent.rows / stride, 0)];
    // The blocks at the far edges may be incomplete.
    const Index height = lesser(stride, extent.rows - line % extent.rows / stride * stride);
    for_each_piece({0, extent.columns}, stride, [&](Range block) {
      const float* from = &slices[line * extent.columns];
      to[block.first / stride] += std::accumulate(from + block.first, from + block.end, 0.F) /
                                  static_cast<float>(height * block.size());
    });
  }
  return means;
}

Picture contact_sheet(std::span<const float> slices, Extent extent, const std::vector<std::string>& labels,
                      const std::vector<SheetNote>& notes) {
  constexpr Index kNoteZoom = 2;
  constexpr Index kNoteWidth = 15 * kNoteZoom * (kLetterWidth + 1);
  constexpr Index kLetterZoom = 4;
  constexpr Index kLabelHeight = kLetterZoom * Picture::kLetterHeight + 2 * Picture::kGap;
  constexpr Index kLabelWidth = 9 * kLetterZoom * (kLetterWidth + 1);
  const Index zoom = Picture::zoom_for(greater(extent.rows, extent.columns));
  const Index width = greater(zoom * extent.columns, kLabelWidth + kNoteWidth) + Picture::kGap;
  const Index height = zoom * extent.rows + kLabelHeight;
  const auto across = static_cast<Index>(std::ceil(std::sqrt(static_cast<double>(extent.planes))));
  Picture sheet(across * width - Picture::kGap, divide_up(extent.planes, across) * height);
  const GreyScale scale =
      grey_scale_for(slices.subspan(extent.planes / 2 * extent.plane_size(), extent.plane_size()));
  for (Index tile = 0; tile < extent.planes; ++tile) {
    const Index left = tile % across * width;
    const Index top = tile / across * height;
    sheet.print(left + Picture::kGap, top + Picture::kGap, labels[tile], kLetterZoom);
    for (Index line = 0; line < 2 && !notes.empty(); ++line) {
      sheet.print(left + width - Picture::kGap - kNoteWidth,
                  top + 5 + line * (kNoteZoom * Picture::kLetterHeight + 4), notes[tile].at(line), kNoteZoom);
    }
    sheet.draw(left, top + kLabelHeight, slices.subspan(tile * extent.plane_size(), extent.plane_size()),
               extent.columns, zoom, scale);
  }
  return sheet;
}

}  // namespace strata::internal
