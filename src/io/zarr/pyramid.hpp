// Lays out, describes and opens OME-Zarr pyramids. A pyramid is a folder of levels, each a Zarr array. In
// Strata's, level 0 is the volume, and each further level is the one before binned by two. See docs/files.md.
#pragma once

#include "io/layout.hpp"
#include "io/volume_formats.hpp"
#include "io/zarr/zarr_array.hpp"

namespace strata::internal {

struct PyramidLevel {
  ZarrArray array;
  Extent factors;  ///< the binning factors from the level before
};

struct PyramidStorage {
  VoxelType type{};
  Compression compression = Compression::none;
  bool is_sharded = false;
};

bool has_zarr_name(const std::filesystem::path& path);
/// Whether the folder has the metadata of a Zarr group or array, whatever its name.
bool holds_zarr(const std::filesystem::path& folder);

/// Lists the files that Strata wrote in a pyramid, relative to `folder` and with that of the attributes
/// first. The list is empty if the pyramid is not Strata's.
std::vector<std::filesystem::path> own_files_of_pyramid(const std::filesystem::path& folder);

/// The levels of a volume's pyramid. Each is half the size of the one before, down to one that fits a screen.
std::vector<PyramidLevel> pyramid_levels(const std::filesystem::path& folder, Extent volume,
                                         const PyramidStorage& storage = {});

/// Creates the folders of the levels' chunks.
void make_pyramid_folders(const std::vector<PyramidLevel>& levels);
/// Writes the metadata, which is everything but the chunks.
void describe_pyramid(const std::filesystem::path& folder, const std::vector<PyramidLevel>& levels,
                      const VolumeMetadata& facts);

struct OpenPyramid {
  ZarrArray array;
  StoredGrid grid;
  double lowest = 0;  ///< value = lowest + step * sample
  double step = 1;
};

/// Opens the array at the path `level` within any program's pyramid, or else the finest. A plain Zarr array
/// serves too. Failures are InputErrors.
OpenPyramid open_pyramid(const std::filesystem::path& folder, const std::optional<std::string>& level);

}  // namespace strata::internal
