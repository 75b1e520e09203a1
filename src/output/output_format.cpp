#include "output/output_format.hpp"

#include "core/error.hpp"
#include "io/headers/volume_header.hpp"
#include "io/mrc.hpp"
#include "io/slice_folder.hpp"
#include "io/tiff.hpp"
#include "io/zarr/pyramid.hpp"

namespace strata::internal {
namespace {

/// Programs would take a file with one of these extensions for something that it is not. Any other unknown
/// extension gets HDF5, which has many.
bool has_foreign_name(const std::filesystem::path& path) {
  constexpr std::string_view kExtensions =
      // Pictures, films and documents.
      " .png .jpg .jpeg .jp2 .gif .bmp .webp .pgm .ppm .exr .svg .eps .pdf .avi .mp4 .mov .mkv"
      " .txt .csv .tsv .json .toml .yaml .yml .xml .html .xlsx"
      // Bare voxels, and arrays of other programs.
      " .raw .vol .bin .img .hdr .nhdr .npz .mat .pt .pkl .nc .n5 .btf .tf8 .tf2 .ims .am .rek .vgl .vox .vdb"
      // Medical images and meshes.
      " .dcm .dicom .ima .mnc .mgz .mgh .gipl .vtk .vti .vtu .vtp .vtr .vts .xdmf .xmf .stl .ply .obj"
      // Instruments' files.
      " .fits .fit .fts .edf .cbf .txrm .txm .xrm .dm3 .dm4 .ser .em .map .ccp4 .spi .pca .pcr .xtekct .hdf4 "
      ".h4"
      // Archives.
      " .gz .bz2 .xz .zst .zip .tar .tgz .7z ";
  return kExtensions.find(' ' + lower_case(path.extension().string()) + ' ') != std::string_view::npos;
}

}  // namespace

void refuse_foreign_format(const OutputConfig& output) {
  if (output_format(output) != OutputFormat::foreign) return;
  throw InputError(
      "Strata does not write {} files. End the name of {} in .h5, .tif, .mrc, .zarr, .nrrd, .mha, .nii, "
      ".nii.gz or .npy; in .mhd or .vgi for raw data with a header; or in / for a folder of TIFF files",
      output_path(output).extension().string(), output.path.value());
}

void check_sample_options(const OutputConfig& output) {
  const OutputFormat format = output_format(output);
  const bool writes_floats = output.bits.value_or(32) == 32;
  if (!writes_floats && format == OutputFormat::mrc)
    throw InputError(
        "MRC files are written as floats. Give the output another format, or leave out <<bits>>");
  if (output.half && output.bits)
    throw InputError("<<half>> and <<bits>> each choose the samples' type. Leave out one of them");
  if ((output.half || output.is_compressed()) && format != OutputFormat::hdf5 &&
      format != OutputFormat::zarr) {
    throw InputError("<<{}>> is for HDF5 and Zarr. End the output in .h5 or .zarr, or leave it out",
                     output.half ? "half" : "compress");
  }
  if (output.sharded && format != OutputFormat::zarr)
    throw InputError("<<sharded>> is for Zarr. End the output in .zarr, or leave it out");
  if (const char* library =
          output.is_compressed() ? missing_library_for(codec_of(*output.compression)) : nullptr)
    throw InputError("this build has no {}. Give another <<compress>>, or install that and build again",
                     library);
  if (!output.window) return;
  if (writes_floats)
    throw InputError("floats have no window. Give <<bits=8>> or 16, or leave out <<window>>");
  if (const auto [low, high] = *output.window; low >= high)
    throw InputError("<<window>> is {} {}. Give the lower value first", low, high);
}

std::string samples_text(const OutputConfig& output) {
  const auto [low, high] = output.window.value_or(std::array{0., 0.});
  std::string text = fmt::format("{} {} {}", output.bits.value_or(32), low, high);
  if (output.half || output.is_compressed() || output.sharded)
    text += fmt::format(" {} {} {}", output.half,
                        static_cast<int>(output.compression.value_or(Compression::none)), output.sharded);
  return text;
}

OutputFormat output_format(const OutputConfig& output) {
  const std::string& name = output.path.value();
  return has_zarr_name(name)                 ? OutputFormat::zarr
         : name.ends_with('/')               ? OutputFormat::tiff_folder
         : has_tiff_name(name)               ? OutputFormat::tiff
         : has_mrc_name(name)                ? OutputFormat::mrc
         : header_format_of(name) != nullptr ? OutputFormat::with_header
         : has_foreign_name(name)            ? OutputFormat::foreign
                                             : OutputFormat::hdf5;
}

OwnFiles own_files_of(OutputFormat format) {
  return format == OutputFormat::zarr          ? own_files_of_pyramid
         : format == OutputFormat::tiff_folder ? own_slices_in
                                               : nullptr;
}

std::filesystem::path output_path(const OutputConfig& output) {
  const std::filesystem::path path = output.path.value();
  return path.has_filename() ? path : std::filesystem::absolute(path).lexically_normal().parent_path();
}

std::filesystem::path output_stem(const OutputConfig& output) {
  std::filesystem::path path = output_path(output);
  const OutputFormat format = output_format(output);
  if (format == OutputFormat::tiff_folder) return path;
  if (format == OutputFormat::with_header && header_format_of(path)->is_compressed) path.replace_extension();
  return path.replace_extension();
}

std::optional<std::filesystem::path> data_file_path(const OutputConfig& output) {
  const HeaderFormat* format = header_format_of(output.path.value());
  if (format == nullptr || format->data_extension == nullptr) return std::nullopt;
  return output_stem(output) += format->data_extension;
}

Destination temporary_beside_output(const OutputConfig& output, const std::string& noun) {
  return {output_path(output) += ".floats", noun};
}

}  // namespace strata::internal
