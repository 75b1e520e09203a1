// A Data Exchange scan: projections, flats and darks.
#pragma once

#include "io/layout.hpp"

namespace strata {

class ScanFile {
 public:
  /// Checks the shapes, and reads no pixels.
  explicit ScanFile(const std::filesystem::path& path);

  const hdf5::Reader& file() const { return file_; }
  const hdf5::Dataset& projections() const { return projections_; }
  const std::optional<hdf5::Dataset>& flats() const { return flats_; }
  const std::optional<hdf5::Dataset>& darks() const { return darks_; }

 private:
  std::optional<hdf5::Dataset> reference_frames(const std::string& path) const;

  hdf5::Reader file_;
  hdf5::Dataset projections_;
  std::optional<hdf5::Dataset> flats_;
  std::optional<hdf5::Dataset> darks_;
};

inline Index frame_count(const std::optional<hdf5::Dataset>& frames) {
  return frames ? frames->extent().planes : 0;
}

}  // namespace strata
