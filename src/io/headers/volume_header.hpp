// Writes and reads the formats that are a header and then plain voxels in the order [z][y][x]: NRRD,
// MetaImage, NIfTI, VGI and NumPy's. The voxels follow the header, or lie in a data file that it names.
// Strata's x, y and z are the coordinates that ITK calls LPS. See docs/files.md.
#pragma once

#include "io/layout.hpp"
#include "io/volume_formats.hpp"

namespace strata::internal {

/// What a header says of its volume.
struct VolumeHeader {
  Extent extent;
  VoxelType type;
  bool is_big_endian = false;
  std::filesystem::path data_file;    ///< the header's own file, unless it names another
  std::optional<Index> stream_start;  ///< where in that file a compressed stream begins, if it has one
  Index offset = 0;                   ///< of the first voxel in the file, or in the decompressed stream
  StoredGrid grid;
  double lowest = 0;  ///< value = lowest + step * sample
  double step = 1;
  bool is_own = false;  ///< whether Strata wrote it

  Index voxel_bytes() const { return extent.size() * (type.bits / 8); }
};

/// What a new header is to say.
struct HeaderContents {
  const VolumeMetadata& facts;
  std::string data_name;  ///< of the data file beside the header; empty if the voxels follow the header
  /// Voxels are written before their header, so a header of text is filled up with blanks to the `length`
  /// that was left for it. That is a multiple of 64.
  Index length = 0;

  VoxelType type() const { return facts.coding.type; }
  bool has_floats() const { return facts.coding.is_exact(); }
  /// The blanks that make a header of `bytes` that long.
  std::string blanks_after(std::size_t bytes) const {
    std::string blanks(greater<Index>(length - static_cast<Index>(bytes), 0), ' ');
    return blanks;
  }
};

struct HeaderFormat {
  const char* extension;
  const char* data_extension;  ///< of the data file that Strata writes beside the header, or null
  bool is_compressed;          ///< whether the whole file is gzipped
  Index longest_side;
  std::string (*make)(const HeaderContents& contents);
  /// Throws an InputError for a header that is damaged, or whose volume Strata cannot represent.
  VolumeHeader (*read)(const std::filesystem::path& path);
};

/// The format that a file's name stands for, or null.
const HeaderFormat* header_format_of(const std::filesystem::path& path);

/// No header is longer than this.
inline constexpr Index kLongestHeader = Index{1} << 20;

/// Whether a header can name a data file of this name, so that other programs take it as a plain name.
bool suits_a_header(const std::string& data_name);

}  // namespace strata::internal
