// One function for each format. open_scan() chooses among them.
#pragma once

#include "formats/scan.hpp"
#include "io/hdf5.hpp"

namespace strata {

Scan read_data_exchange(const hdf5::Reader& file, const ScanSource& source);

/// Nothing if the file has no image keys and no NXtomo entry.
std::optional<Scan> read_nexus(const hdf5::Reader& file, const ScanSource& source);

/// One file, a folder, or a pattern.
Scan read_tiff_scan(const ScanSource& source);
Scan read_mrc_scan(const ScanSource& source);

/// Each takes the scanner's file of settings.
Scan read_nikon(const ScanSource& source);
Scan read_skyscan(const std::filesystem::path& path);
Scan read_flexray(const std::filesystem::path& path);

/// Those logs in a folder that each describe another scan.
std::vector<std::filesystem::path> skyscan_logs(const std::vector<std::filesystem::path>& files);

}  // namespace strata
