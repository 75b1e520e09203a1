// Tells an output's format from its name, and checks the options that depend on the format.
#pragma once

#include "io/safety/pending_folder.hpp"
#include "options/config.hpp"

namespace strata::internal {

enum class OutputFormat {
  hdf5,
  tiff,
  tiff_folder,
  mrc,
  zarr,
  with_header,  ///< one of those of io/headers/volume_header.hpp
  foreign,      ///< the name belongs to a format in which Strata writes no arrays
};

OutputFormat output_format(const OutputConfig& output);

/// The function that lists Strata's own files in a folder of this format. It is null for formats that are one
/// file.
OwnFiles own_files_of(OutputFormat format);

/// The output's path without the slash that marks a folder. Pictures and checkpoints are named after it.
std::filesystem::path output_path(const OutputConfig& output);

/// The output's path without the extension of its format, which may have two parts.
std::filesystem::path output_stem(const OutputConfig& output);

/// Where the voxels go, if the format keeps them in a file of their own.
std::optional<std::filesystem::path> data_file_path(const OutputConfig& output);

/// The place for a temporary file of voxels, which is never given a final name.
Destination temporary_beside_output(const OutputConfig& output, const std::string& noun);

/// Tells how the samples are stored, for the digest of a run.
std::string samples_text(const OutputConfig& output);

/// Refuses a name that belongs to a format in which Strata writes no arrays.
void refuse_foreign_format(const OutputConfig& output);

/// Refuses a type of samples, a window or a compression that does not go with the output's format.
void check_sample_options(const OutputConfig& output);

}  // namespace strata::internal
