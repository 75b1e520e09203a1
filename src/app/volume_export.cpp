#include "app/volume_export.hpp"

#include <mutex>

#include "app/output_format.hpp"
#include "core/threads.hpp"
#include "filters/binning.hpp"
#include "io/zarr.hpp"
#include "kernels/kokkos/kokkos_backend.hpp"

namespace strata {
namespace {

namespace fs = std::filesystem;

void on_rank_zero(const Communicator& world, const std::function<void()>& work) {
  world.agree([&] {
    if (world.rank() == 0) work();
  });
}

/// Collective. Each task is done by one core of one rank.
void for_each_task(const Communicator& world, Index count, Index task_bytes,
                   const std::function<void(Index task)>& work) {
  world.agree([&] {
    const Range own = even_share({0, count}, world.size(), world.rank());
    share_among_cores(own.size(), task_bytes, [&](Range share) {
      for (Index task = own.first + share.first; task < own.first + share.end; ++task) work(task);
    });
  });
}

void for_each_slice(const Communicator& world, const Grid& grid,
                    const std::function<void(Index slice)>& convert) {
  for_each_task(world, grid.nz, bytes_of<float>(grid.extent().plane_size()), convert);
}

/// Collective. The folder begins empty, and is removed if `fill` fails.
void fill_folder(const Communicator& world, const fs::path& folder, const std::function<void()>& fill) {
  on_rank_zero(world, [&] {
    fs::remove_all(folder);
    fs::create_directories(folder);
  });
  try {
    fill();
  } catch (const AgreedError&) {
    if (std::error_code unreachable; world.rank() == 0) fs::remove_all(folder, unreachable);
    throw;
  }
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
  fill_folder(world, partial, [&] {
    for_each_slice(world, facts.grid, [&](Index slice) {
      write_tiff(partial / slice_file_name(slice), facts, bits, {slice, slice + 1}, read);
      File(partial / slice_file_name(slice), File::Mode::write).flush();
    });
  });
  on_rank_zero(world, [&] {
    for (const fs::path& earlier : slice_files_in(folder)) fs::remove(earlier);
    for (Index slice = 0; slice < facts.grid.nz; ++slice)
      fs::rename(partial / slice_file_name(slice), folder / slice_file_name(slice));
    fs::remove_all(partial);
  });
}

using ReadBlock = std::function<void(Block block, float* values)>;

/// Collective. One core of one rank writes each row of chunks, a few slices at a time.
void write_level(const Communicator& world, const ZarrLevel& level, const ReadBlock& read) {
  const Extent chunk = level.chunk;
  const Index across = divide_up(level.extent.rows, chunk.rows);
  const Index band_floats = chunk.rows * level.extent.columns;
  const auto slices_at_once =
      clamped<Index>((Index{1} << 21) / band_floats / level.factors.size(), 1, chunk.planes);
  for_each_task(world, divide_up(level.extent.planes, chunk.planes) * across,
                bytes_of<float>(chunk.planes * band_floats), [&](Index band) {
                  const Range rows = intersection(Range{0, chunk.rows}.shifted(band % across * chunk.rows),
                                                  {0, level.extent.rows});
                  std::vector<float> values(slices_at_once * band_floats);
                  for_each_piece(intersection(Range{0, chunk.planes}.shifted(band / across * chunk.planes),
                                              {0, level.extent.planes}),
                                 slices_at_once, [&](Range slices) {
                                   read({slices, rows}, values.data());
                                   level.write({slices, rows}, values.data());
                                 });
                });
}

void export_pyramid(const Communicator& world, const Destination& destination, const VolumeFacts& facts,
                    SharedOutput& floats) {
  const fs::path partial = fs::path(destination.path) += ".partial";
  const Extent volume = facts.grid.extent();
  const std::vector<ZarrLevel> levels = pyramid_levels(partial, volume);
  const auto host = make_kokkos_backend();
  fill_folder(world, partial, [&] {
    on_rank_zero(world, [&] { describe_pyramid(partial, facts); });
    write_level(world, levels.front(), [&](Block block, float* values) {
      const Index size = block.extent(volume.columns).plane_size();
      for (Index i = 0; i < block.planes.size(); ++i)
        floats.read(kDataPath, volume.offset(block.planes.first + i, block.rows.first, 0),
                    std::span(values + i * size, size));
    });
    for (std::size_t number = 1; number < levels.size(); ++number) {
      const ZarrLevel& finer = levels[number - 1];
      const Extent factors = levels[number].factors;
      write_level(world, levels[number], [&](Block block, float* values) {
        const Block source{{block.planes.first * factors.planes, block.planes.end * factors.planes},
                           {block.rows.first * factors.rows, block.rows.end * factors.rows}};
        const Extent extent = source.extent(finer.extent.columns);
        std::vector<float> voxels(extent.size() + binning_floats(extent, factors));
        finer.read(source, voxels.data());
        bin_voxels(*host->make_side_queue(), voxels.data(), extent, factors, &voxels[extent.size()], values);
      });
    }
  });
  on_rank_zero(world, [&] {
    try {
      check_pyramid_place(destination);
    } catch (const InputError&) {
      throw RunError("{} appeared during the run and is kept. The complete output is in {}: rename it",
                     destination.path.string(), partial.string());
    }
    fs::remove_all(destination.path);
    fs::rename(partial, destination.path);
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
    if (output_format(options) == OutputFormat::zarr)
      return export_pyramid(world, destination, facts, floats);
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
