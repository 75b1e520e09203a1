// Draws slices and labels into an 8-bit grey picture, and saves it as a PNG file.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/safety/destination.hpp"

namespace strata::internal {

struct GreyScale {
  float black;
  float white;
};

/// The grey scale for `samples` that saturates this share of them at each end.
GreyScale grey_scale_for(std::span<const float> samples, double saturated = 0.002);

class Picture {
 public:
  static constexpr Index kGap = 8;
  static constexpr Index kLetterHeight = 7;

  /// For a panel of `side` samples, stride_for() is the step between samples that keeps it small enough to
  /// open anywhere, and zoom_for() is the whole factor that enlarges a small one.
  static Index stride_for(Index side) { return divide_up(side, 1024); }
  static Index zoom_for(Index side) { return greater<Index>(1, 512 / side); }

  Picture(Index width, Index height);

  /// Draws `samples` as lines of `width`, with the first line at the bottom.
  void draw(Index left, Index top, std::span<const float> samples, Index width, Index zoom, GreyScale scale);

  /// Draws `text` as a label. Only digits, small letters, points and minus signs are drawn.
  void print(Index left, Index top, const std::string& text, Index zoom);

  std::vector<std::byte> png() const;
  void save_png(const Destination& destination) const;

 private:
  void whiten(Index left, Index top, Range across, Range down, Index zoom);

  Index width_;
  Index height_;
  std::vector<std::uint8_t> pixels_;
};

/// Whether the file is an 8-bit grey PNG, as every picture that Strata writes is.
bool could_be_own_picture(const std::filesystem::path& path);

/// The extent and the values of slices whose blocks of `stride` x `stride` voxels are averaged.
inline Extent shrunk(Extent extent, Index stride) {
  return {extent.planes, divide_up(extent.rows, stride), divide_up(extent.columns, stride)};
}
std::vector<float> shrunk(std::span<const float> slices, Extent extent, Index stride);

/// Lays out slices of one size in rows from the top left, on one grey scale, each below its label. A slice
/// may also have a note of two lines, in smaller letters.
using SheetNote = std::array<std::string, 2>;
Picture contact_sheet(std::span<const float> slices, Extent extent, const std::vector<std::string>& labels,
                      const std::vector<SheetNote>& notes = {});

}  // namespace strata::internal
