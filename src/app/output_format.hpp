// What the name of an output asks for.
#pragma once

#include "app/options.hpp"
#include "io/pending_file.hpp"

namespace strata {

enum class OutputFormat { hdf5, tiff, tiff_folder, mrc, zarr };

OutputFormat output_format(const Options& options);

/// Without the slash that marks a folder. Pictures and checkpoints are named after it.
std::filesystem::path output_path(const Options& options);

/// For a file that never gets its name. Without an output, it is in the scratch folder or the system's.
Destination temporary_beside_output(const Options& options, const std::string& noun);

/// The files of an earlier volume in a folder of slices.
std::vector<std::filesystem::path> slice_files_in(const std::filesystem::path& folder);
std::string slice_file_name(Index slice);

/// Refuses to replace anything but a pyramid that Strata wrote.
void check_pyramid_place(const Destination& destination);

/// Refuses an output that is the input, exists, cannot be written, or does not go with the other options.
void check_output(const Options& options);

}  // namespace strata
