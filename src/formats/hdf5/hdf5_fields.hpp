// Reads the fields that the Data Exchange and NeXus readers have in common: stacks of images, angles, and
// numbers with units.
#pragma once

#include "formats/scan.hpp"
#include "io/hdf5.hpp"

namespace strata::internal {

/// The images at `path` as [frame][row][column]. Their stored order is taken from the dataset's `axes`
/// attribute, or else is `usual`. Of a 4D dataset, they are those of `step`.
Frames images_at(const hdf5::Reader& file, const std::string& path, AxisOrder usual = {0, 1, 2},
                 std::optional<Index> step = std::nullopt);

AxisOrder axis_order(const hdf5::Reader& file, const std::string& path, AxisOrder usual);

/// Sets the scan's projections to all the images at `path`, and records in `scan.obstacle` why they cannot be
/// read, if so. `count` is the number of images to assume if the dataset itself cannot be opened.
void open_images(const hdf5::Reader& file, const std::string& path, const ScanSource& source, Index count,
                 Scan& scan);

/// Beside 4D images, which have `count` frames in each step, `all` may be one list for all steps, or a list
/// for each. That of `step` is then returned.
std::vector<double> of_step(std::vector<double> all, std::optional<Index> step, Index count);

/// Converts `angles`, which were read from the dataset at `path`, to degrees by that dataset's unit.
std::vector<double> in_degrees(const hdf5::Reader& file, const std::string& path, std::vector<double> angles,
                               Diagnostics& diagnostics);

/// The one finite number that a dataset holds, or nothing. Files hold text, NaN or a dangling link where the
/// value is unknown.
std::optional<double> scalar_at(const hdf5::Reader& file, const std::string& path);

/// The dataset's `units` attribute in lower case, or "".
std::string unit_at(const hdf5::Reader& file, const std::string& path);

/// These read a positive quantity and convert it by the dataset's `units` attribute, or by `usual_unit` if it
/// has none. They return nothing if the value or its unit is unknown.
std::optional<double> millimetres_at(const hdf5::Reader& file, const std::string& path,
                                     const std::string& usual_unit = "");
std::optional<double> kiloelectronvolts_at(const hdf5::Reader& file, const std::string& path);

}  // namespace strata::internal
