// Lays out a volume as a TIFF file whose pages lie end to end, with their directories behind them. Any rank
// can then write a page before the metadata is known, which libtiff does not allow. See docs/files.md.
#pragma once

#include "io/volume_formats.hpp"

namespace strata::internal {

class TiffLayout {
 public:
  static constexpr Index kFirstSample = 16;

  TiffLayout(Extent pages, VoxelType type) : pages_(pages), type_(type) {}

  /// The first bytes of the file.
  std::string header() const;
  /// The bytes from directories_start() to the end of the file.
  std::string directories(const VolumeMetadata& facts) const;
  Index directories_start() const { return divide_up(kFirstSample + pages_.size() * type_.bytes(), 8) * 8; }
  /// An upper bound on the length of directories(), for settings of that length.
  Index directories_bound(Index settings_bytes) const;

 private:
  /// Whether offsets take 8 bytes (BigTIFF).
  bool is_big() const;
  Index strip_rows() const;

  Extent pages_;
  VoxelType type_;
};

}  // namespace strata::internal
