#include "output/volume_file.hpp"

#include "io/layout.hpp"
#include "io/picture.hpp"
#include "options/deck.hpp"
#include "output/alignment_files.hpp"
#include "output/output_format.hpp"

namespace strata::internal {

void VolumeFile::open(const Config& settings, Extent volume, Index later_numbers) {
  output_.emplace(outputs_, settings, SharedOutput::Arrays{{kDataPath, volume}}, later_numbers);
  if (output_format(outputs_.config()) != OutputFormat::hdf5) export_.emplace(outputs_, settings, volume);
  preview_.emplace(volume);
}

void VolumeFile::put(Index first, const StridedArray& slices) {
  std::span values(slices.data, slices.extent.size());
  if (slices.on_device || !slices.is_dense()) {
    if (count_of(values) > dense_.size())
      dense_ = {outputs_.session().backend(), count_of(values), Memory::transfer};
    slices.copy_to_host(outputs_.session().backend(), dense_.data());
    values = {dense_.data(), values.size()};
  }
  const Index slice_size = slices.extent.plane_size();
  floats().write(kDataPath, first * slice_size, values);
  if (export_) export_->observe(values);
  for (Index slice = 0; slice < slices.extent.planes; ++slice)
    preview_.value().take_from(first + slice, &values[slice * slice_size]);
}

Config VolumeFile::keep(const Alignment& alignment, const Config& settings) {
  // The volume is worth more than these files, so it is completed even without them.
  try {
    write_alignment_files(outputs_, alignment);
  } catch (const CollectiveError& error) {
    outputs_.session().log().warn(error.what());
  }
  return with_shifts_file(settings, outputs_);
}

void VolumeFile::finish(const Config& settings, VolumeMetadata facts, const Annotate& annotate) {
  if (export_) {
    facts.settings = deck_of(settings);
    facts.run = run_;
    export_->write(facts, floats());
  } else {
    floats().finish(settings, [&](hdf5::Writer& file) {
      write_grid(file, kDataPath, facts.grid, facts.length_unit, facts.value_unit);
      if (run_) file.set("/process", kRunKey, *run_);
      annotate(file);
    });
  }
  save_picture(outputs_, preview_.value());
}

void save_picture(const RunOutputs& outputs, Preview& preview) {
  const Session& session = outputs.session();
  session.world().sum_in_place(preview.samples());
  if (session.world().rank() != 0) return;
  Destination picture = outputs.picture.value();
  const std::string name = picture.path.string();
  try {
    picture.replaces = stamp_of(picture.path);
    if (picture.replaces && !could_be_own_picture(picture.path))
      throw RunError("{} is not a picture that Strata wrote, so it is kept even with <<overwrite>>", name);
    if (picture.replaces && !outputs.config().overwrite)
      throw RunError("{} exists and is kept, so it does not show this volume. <<overwrite>> replaces it",
                     name);
    preview.save_png(picture);
    session.log().line("Wrote", name);
  } catch (const std::runtime_error& error) {
    session.log().warn(error.what());
  }
}

}  // namespace strata::internal
