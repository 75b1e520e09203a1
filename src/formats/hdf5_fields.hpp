// Images, angles and quantities with units, as the HDF5 layouts share them.
#pragma once

#include "formats/scan.hpp"
#include "io/hdf5.hpp"

namespace strata {

/// As [frame][row][column], in whatever order its `axes` attribute says it is stored, or else in `usual`.
Frames images_at(const hdf5::Reader& file, const std::string& path, AxisOrder usual = {0, 1, 2});

AxisOrder axis_order(const hdf5::Reader& file, const std::string& path, AxisOrder usual);

/// Sets the scan's projections to all of its images, or notes why they cannot be read. Then `count` is how
/// many there should be.
void open_images(const hdf5::Reader& file, const std::string& path, const ScanSource& source, Index count,
                 Scan& scan);

/// For `angles` from the dataset at `path`.
std::vector<double> in_degrees(const hdf5::Reader& file, const std::string& path, std::vector<double> angles,
                               Remarks& remarks);

/// A dataset's one finite number. Files have text, NaN and dangling links where they know none.
std::optional<double> scalar_at(const hdf5::Reader& file, const std::string& path);

/// Above 0, from its `units` attribute, or else from `usual_unit`.
std::optional<double> millimetres_at(const hdf5::Reader& file, const std::string& path,
                                     const std::string& usual_unit = "");
std::optional<double> kiloelectronvolts_at(const hdf5::Reader& file, const std::string& path);

}  // namespace strata
