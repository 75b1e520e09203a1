#include "app/volume_export.hpp"

#include <mutex>

#include "app/output_format.hpp"
#include "core/threads.hpp"
#include "io/layout.hpp"

namespace strata {
namespace {

namespace fs = std::filesystem;

/// Collective. Each slice is converted by one core of one rank.
void for_each_slice(const Communicator& world, const Grid& grid,
                    const std::function<void(Index slice)>& convert) {
  world.agree([&] {
    const Range own = even_share({0, grid.nz}, world.size(), world.rank());
    share_among_cores(own.size(), bytes_of<float>(grid.extent().plane_size()), [&](Range share) {
      for (Index slice = own.first + share.first; slice < own.first + share.end; ++slice) convert(slice);
    });
  });
}

void export_mrc(const Communicator& world, const Destination& destination, const VolumeFacts& facts,
                const ReadSlice& read) {
  const MrcHeader header = mrc_header(facts);
  SharedFile file(world, destination, [&](PendingFile& pending) {
    pending.file().write(0, std::as_bytes(std::span(&header, 1)));
  });
  for_each_slice(world, facts.grid, [&](Index slice) {
    std::vector<float> values(facts.grid.extent().plane_size());
    read(slice, values);
    file.file().write(bytes_of<MrcHeader>(1) + slice * bytes_of<float>(count_of(values)),
                      std::as_bytes(std::span(values)));
  });
  file.commit([](PendingFile& /*pending*/) {});
}

/// The slices are made in a folder within, and replace any earlier ones only when all are complete.
void export_slices(const Communicator& world, const fs::path& folder, const VolumeFacts& facts, Index bits,
                   const ReadSlice& read) {
  const fs::path partial = folder / ".partial";
  const auto on_rank_zero = [&](const std::function<void()>& work) {
    world.agree([&] {
      if (world.rank() == 0) work();
    });
  };
  on_rank_zero([&] { fs::create_directories(partial); });
  try {
    for_each_slice(world, facts.grid, [&](Index slice) {
      write_tiff(partial / slice_file_name(slice), facts, bits, {slice, slice + 1}, read);
      File(partial / slice_file_name(slice), File::Mode::write).flush();
    });
  } catch (const AgreedError&) {
    if (std::error_code unreachable; world.rank() == 0) fs::remove_all(partial, unreachable);
    throw;
  }
  on_rank_zero([&] {
    for (const fs::path& earlier : slice_files_in(folder)) fs::remove(earlier);
    for (Index slice = 0; slice < facts.grid.nz; ++slice)
      fs::rename(partial / slice_file_name(slice), folder / slice_file_name(slice));
    fs::remove_all(partial);
  });
}

}  // namespace

void VolumeExport::observe(std::span<const float> values) {
  std::mutex turn;
  share_among_cores(count_of(values), sizeof(float), [&](Range share) {
    VolumeExport own;
    for (const double value : values.subspan(share.first, share.size()))
      own.include({value, value, value, value * value});
    const std::scoped_lock lock(turn);
    include(own.totals_);
  });
}

void VolumeExport::include(const Totals& more) {
  totals_ = {lesser(totals_.lowest, more.lowest), greater(totals_.highest, more.highest),
             totals_.sum + more.sum, totals_.sum_of_squares + more.sum_of_squares};
}

void VolumeExport::write(Session& session, const Options& options, VolumeFacts facts,
                         SharedOutput& floats) const {
  const Communicator& world = session.world();
  const auto voxels = static_cast<double>(facts.grid.extent().size());
  facts.lowest = options.window.empty() ? -world.max(-totals_.lowest) : options.window[0];
  facts.highest = options.window.empty() ? world.max(totals_.highest) : options.window[1];
  facts.mean = world.sum(totals_.sum) / voxels;
  facts.deviation =
      std::sqrt(greater(world.sum(totals_.sum_of_squares) / voxels - facts.mean * facts.mean, 0.));
  const Index bits = std::stoi(options.bits.value_or("32"));
  const Destination destination{output_path(options), options.overwrite};
  const ReadSlice read = [&](Index slice, std::span<float> values) {
    floats.read(kDataPath, slice * count_of(values), values);
  };
  // One rank writes all of a file of pages, while the others wait.
  constexpr double kSlowestVoxels = 2e6;  // a second
  session.allow_waits_of(voxels / kSlowestVoxels);
  session.profile().measure(Phase::write, [&] {
    if (world.size() > 1) floats.flush();
    if (output_format(options) == OutputFormat::mrc) return export_mrc(world, destination, facts, read);
    if (output_format(options) == OutputFormat::tiff_folder)
      return export_slices(world, destination.path, facts, bits, read);
    SharedFile(world, destination, [&](const PendingFile& file) {
      write_tiff(file.path(), facts, bits, {0, facts.grid.nz}, read);
    }).commit([](PendingFile& /*pending*/) {});
  });
  session.log().line("Wrote", options.output.value() +
                                  (bits == 32 ? ""
                                              : fmt::format(", as {} bits from {:g} to {:g} {}", bits,
                                                            facts.lowest, facts.highest, facts.value_unit)));
}

}  // namespace strata
