#include "io/scan_file.hpp"

#include "core/error.hpp"
#include "geometry/validate.hpp"

namespace strata {

ScanFile::ScanFile(const std::filesystem::path& path)
    : file_(open_input(path)),
      projections_(file_.dataset(kDataPath)),
      flats_(reference_frames(kFlatsPath)),
      darks_(reference_frames(kDarksPath)) {
  if (projections_.shape().size() != 3) {
    throw InputError("{} has {} dimensions. Store it as [view][row][column]", projections_.label(),
                     projections_.shape().size());
  }
  require_scan_axes(file_, kDataPath);
  validate_scan_extent(projections_.extent());
}

std::optional<hdf5::Dataset> ScanFile::reference_frames(const std::string& path) const {
  if (!file_.has(path)) return std::nullopt;
  hdf5::Dataset frames = file_.dataset(path);
  const Extent extent = frames.extent();
  if (extent.planes == 0) return std::nullopt;
  const Extent scan = projections_.extent();
  if (extent.rows != scan.rows || extent.columns != scan.columns) {
    throw InputError(
        "{} has frames of {} x {} pixels, but the projections have {} x {}. Store frames of the same size",
        frames.label(), extent.rows, extent.columns, scan.rows, scan.columns);
  }
  validate_scan_extent(extent);
  return frames;
}

}  // namespace strata
