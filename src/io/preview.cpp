#include "io/preview.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"

namespace strata {
namespace {

constexpr Index kLongestPanel = 1024;
constexpr Index kEnlargedPanel = 512;  // small volumes are enlarged by a whole factor towards this
constexpr Index kGap = 8;
constexpr double kSaturatedShare = 0.002;

Index longest_side(Extent volume) { return std::max({volume.planes, volume.rows, volume.columns}); }

float quantile(std::vector<float> values, double share) {
  const auto at = values.begin() + static_cast<Index>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

}  // namespace

Preview::Preview(Extent volume) : volume_(volume), stride_(divide_up(longest_side(volume), kLongestPanel)) {
  Index count = 0;
  for (const auto& [width, height] :
       {std::pair(volume.columns, volume.rows), std::pair(volume.columns, volume.planes),
        std::pair(volume.rows, volume.planes)}) {
    panels_.push_back({sampled(width), sampled(height), count});
    count += sampled(width) * sampled(height);
  }
  samples_.resize(count);
}

void Preview::take_from(Index z, const float* slice) {
  const auto take_line = [&](const Panel& panel, Index line, const float* first, Index step) {
    for (Index i = 0; i < panel.width; ++i)
      samples_[panel.first_sample + line * panel.width + i] = first[i * stride_ * step];
  };
  if (z == volume_.planes / 2) {
    for (Index line = 0; line < panels_[0].height; ++line)
      take_line(panels_[0], line, slice + line * stride_ * volume_.columns, 1);
  }
  if (z % stride_ != 0) return;
  take_line(panels_[1], z / stride_, slice + volume_.rows / 2 * volume_.columns, 1);
  take_line(panels_[2], z / stride_, slice + volume_.columns / 2, volume_.columns);
}

void Preview::save_png(const std::filesystem::path& path) const {
  const float black = quantile(samples_, kSaturatedShare);
  const float white = quantile(samples_, 1 - kSaturatedShare);
  const Index zoom = std::max<Index>(1, kEnlargedPanel / longest_side(volume_));
  const Index width = zoom * (panels_[0].width + panels_[1].width + panels_[2].width) + 2 * kGap;
  const Index height = zoom * std::max(panels_[0].height, panels_[1].height);
  constexpr png_byte kBackground = 64;
  std::vector<png_byte> pixels(width * height, kBackground);
  Index left = 0;
  for (const Panel& panel : panels_) {
    const Index bottom = (height + zoom * panel.height) / 2 - 1;
    for (Index y = 0; y < zoom * panel.height; ++y) {
      for (Index x = 0; x < zoom * panel.width; ++x) {
        const float value = samples_[panel.first_sample + y / zoom * panel.width + x / zoom];
        pixels[(bottom - y) * width + left + x] =
            static_cast<png_byte>(std::lround(255 * clamped((value - black) / (white - black), 0.0F, 1.0F)));
      }
    }
    left += zoom * panel.width + kGap;
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = PNG_FORMAT_GRAY;
  if (png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw RunError("cannot write {}: {}", path.string(), static_cast<const char*>(image.message));
  }
}

}  // namespace strata
