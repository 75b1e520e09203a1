// Declares the reader of each input format. A reader returns a Scan, which describes the images and what the
// files say of the geometry. open_scan() in scan.hpp chooses among them.
#pragma once

#include "formats/scan.hpp"
#include "formats/series/series_order.hpp"
#include "io/hdf5.hpp"

namespace strata::internal {

Scan read_data_exchange(const hdf5::Reader& file, const ScanSource& source);

/// Returns nothing if the file has neither image keys nor an NXtomo entry.
std::optional<Scan> read_nexus(const hdf5::Reader& file, const ScanSource& source);

/// The path of the images of each entry that read_nexus() could read.
std::vector<std::string> nexus_image_paths(const hdf5::Reader& file);

/// Returns nothing unless CIL wrote the file.
std::optional<Scan> read_cil(const hdf5::Reader& file, const ScanSource& source);

/// The source's path is one image file, a folder, or a pattern.
Scan read_image_scan(const ScanSource& source);
Scan read_mrc_scan(const ScanSource& source);
Scan read_zeiss(const ScanSource& source);

/// These five take the path of the instrument's file of settings.
Scan read_nikon(const ScanSource& source);
Scan read_waygate(const ScanSource& source);
Scan read_skyscan(const std::filesystem::path& path);
Scan read_flexray(const ScanSource& source);
Scan read_esrf_scan(const ScanSource& source);

/// These three pick an instrument's files of settings from `files`, one for each scan that they describe.
FileList nikon_settings(const FileList& files);
FileList skyscan_logs(const FileList& files);
FileList esrf_settings(const FileList& files);

}  // namespace strata::internal
