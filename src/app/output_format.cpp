#include "app/output_format.hpp"

#include "core/error.hpp"
#include "formats/file_series.hpp"
#include "io/mrc.hpp"
#include "io/tiff.hpp"
#include "io/zarr.hpp"

namespace strata {
namespace {

const std::string kSlicePrefix = "slice_";

void check_output_options(const Options& options) {
  const OutputFormat format = output_format(options);
  const bool writes_scan = options.command == Command::simulate || options.command == Command::project;
  if (writes_scan && format != OutputFormat::hdf5)
    throw InputError("scans are written as HDF5, and {} would not be. End its name in .h5",
                     options.output.value());
  if (options.bits && format != OutputFormat::tiff && format != OutputFormat::tiff_folder &&
      options.bits != "32")
    throw InputError("only TIFF is written as integers. End the output in .tif or /, or leave out --bits");
  if (options.window.empty()) return;
  if (options.bits.value_or("32") == "32")
    throw InputError("floats have no window. Give --bits 8 or 16, or leave out --window");
  if (options.window[0] >= options.window[1])
    throw InputError("--window is {} {}. Give the lower value first", options.window[0], options.window[1]);
}

}  // namespace

OutputFormat output_format(const Options& options) {
  const std::string& name = options.output.value();
  return has_zarr_name(name)   ? OutputFormat::zarr
         : name.ends_with('/') ? OutputFormat::tiff_folder
         : has_tiff_name(name) ? OutputFormat::tiff
         : has_mrc_name(name)  ? OutputFormat::mrc
                               : OutputFormat::hdf5;
}

std::filesystem::path output_path(const Options& options) {
  const std::filesystem::path path = options.output.value();
  return path.has_filename() ? path : std::filesystem::absolute(path).lexically_normal().parent_path();
}

Destination temporary_beside_output(const Options& options, const std::string& noun) {
  if (!options.output)
    return {
        (options.scratch ? std::filesystem::path(*options.scratch) : std::filesystem::temp_directory_path()) /
            "strata",
        true, noun};
  const bool is_folder =
      output_format(options) == OutputFormat::tiff_folder || output_format(options) == OutputFormat::zarr;
  return {output_path(options) += is_folder ? ".floats" : "", true, noun};
}

std::vector<std::filesystem::path> slice_files_in(const std::filesystem::path& folder) {
  return numbered_images(folder, kSlicePrefix);
}

std::string slice_file_name(Index slice) { return fmt::format("{}{:05}.tif", kSlicePrefix, slice); }

void check_pyramid_place(const Destination& destination) {
  const std::string name = destination.path.string();
  if (std::error_code absent; !std::filesystem::exists(destination.path, absent)) return;
  if (!is_own_pyramid(destination.path))
    throw InputError(
        "the output {} exists, and is not a pyramid that Strata wrote. Give another name, or remove it",
        name);
  if (!destination.overwrite)
    throw InputError("the output {} exists. Give another name, or --overwrite", name);
}

void check_output(const Options& options) {
  namespace fs = std::filesystem;
  check_output_options(options);
  Destination destination{output_path(options), options.overwrite};
  std::error_code absent;
  if (options.input && fs::equivalent(*options.input, destination.path, absent))
    throw InputError("the output {} is the input. Give another name", *options.output);
  if (output_format(options) == OutputFormat::tiff_folder) {
    const bool is_folder = fs::is_directory(destination.path, absent);
    if (!is_folder && fs::exists(destination.path, absent))
      throw InputError("the output {} is a file. Give another name for the folder",
                       destination.path.string());
    if (!options.overwrite && !slice_files_in(destination.path).empty())
      throw InputError("the output {} holds slices. Give another name, or --overwrite", *options.output);
    if (is_folder) destination = {destination.path / slice_file_name(0), true};
  }
  if (output_format(options) == OutputFormat::zarr) {
    check_pyramid_place(destination);
    destination = temporary_beside_output(options, destination.noun);
  }
  const PendingFile trial(destination, PendingFile::create_for(destination));
}

}  // namespace strata
