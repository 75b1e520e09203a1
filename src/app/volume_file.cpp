#include "app/volume_file.hpp"

#include "app/deck.hpp"
#include "app/output_format.hpp"
#include "io/layout.hpp"

namespace strata {
namespace {

std::filesystem::path picture_path(const Options& options) {
  std::filesystem::path path = output_path(options);
  if (output_format(options) != OutputFormat::tiff_folder) path.replace_extension();
  return path += ".slices.png";
}

}  // namespace

void VolumeFile::open(const Options& options, Extent volume) {
  output_.emplace(session_, options, SharedOutput::Arrays{{kDataPath, volume}});
  if (output_format(options) != OutputFormat::hdf5) export_.emplace();
  preview_.emplace(volume);
}

void VolumeFile::put(Index first, const StridedArray& slices) {
  std::span values(slices.data, slices.extent.size());
  if (slices.on_device || !slices.is_dense()) {
    if (count_of(values) > dense_.size()) dense_ = {session_.backend(), count_of(values), Memory::transfer};
    slices.copy_to_host(session_.backend(), dense_.data());
    values = {dense_.data(), values.size()};
  }
  const Index slice_size = slices.extent.plane_size();
  floats().write(kDataPath, first * slice_size, values);
  if (export_) export_->observe(values);
  for (Index slice = 0; slice < slices.extent.planes; ++slice)
    preview_.value().take_from(first + slice, &values[slice * slice_size]);
}

void VolumeFile::finish(const Options& resolved, VolumeFacts facts, const Annotate& annotate) {
  session_.world().sum_in_place(preview_.value().samples());
  if (export_) {
    facts.settings = deck_of(resolved);
    export_->write(session_, resolved, facts, floats());
  } else {
    floats().finish(resolved, [&](hdf5::Writer& file) {
      write_grid(file, kDataPath, facts.grid, facts.length_unit, facts.value_unit);
      annotate(file);
    });
  }
  if (session_.world().rank() == 0) save_picture(resolved);
}

/// The volume is safe by now, so a picture that fails is no reason to fail.
void VolumeFile::save_picture(const Options& options) {
  try {
    const auto picture = picture_path(options);
    if (std::error_code unknown; !options.overwrite && std::filesystem::exists(picture, unknown))
      throw RunError("{} exists and is kept, so it does not show this volume. --overwrite replaces it",
                     picture.string());
    preview_.value().save_png(picture);
    session_.log().line("Wrote", picture.string());
  } catch (const RunError& error) {
    session_.log().warn(error.what());
  }
}

}  // namespace strata
