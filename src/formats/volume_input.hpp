// Opens a volume in any format that Strata writes, and reads its slices as floats.
#pragma once

#include "formats/frames.hpp"
#include "io/layout.hpp"

namespace strata::internal {

struct VolumeInput {
  Frames slices;
  StoredGrid grid{};
  double lowest = 0;  ///< value = lowest + step * sample
  double step = 1;
  std::optional<std::string> dataset{};  ///< where the volume is in an HDF5 file or a pyramid

  Extent extent() const { return slices->extent; }
  /// How many slices are best read at a time: those of one chunk, as far as they fit in `most_bytes`.
  Index chunk(Index most_bytes) const {
    return clamped<Index>(most_bytes / bytes_of<float>(extent().plane_size()), 1, slices->chunk.planes);
  }
  /// Reads the slices `planes`. Throws an InputError if a value is not finite.
  void read(Range planes, float* values) const;
};

/// Opens an HDF5 volume in a child process, and refuses one that crashes or hangs the library. It forks, so
/// call it before MPI or CUDA starts.
void probe_volume(const std::filesystem::path& path, const std::optional<std::string>& dataset = {},
                  std::optional<Index> step = {});

/// Recognises the format and reads the metadata, but no voxels. `dataset` is for an HDF5 file or a pyramid,
/// and `step` for a 4D HDF5 dataset.
VolumeInput open_volume(const std::filesystem::path& path, const std::optional<std::string>& dataset = {},
                        std::optional<Index> step = {});

}  // namespace strata::internal
