#include "formats/scan.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/rehearsal.hpp"
#include "core/text.hpp"
#include "formats/file_kind.hpp"
#include "formats/file_series.hpp"
#include "formats/hdf5_fields.hpp"
#include "formats/readers.hpp"
#include "formats/tiff_frames.hpp"
#include "geometry/validate.hpp"
#include "io/layout.hpp"
#include "io/tiff.hpp"

namespace strata {
namespace {

namespace fs = std::filesystem;

/// The file that says most about the scan in a folder; the folder itself if it has only TIFF images.
fs::path leading_file(const fs::path& folder) {
  const std::vector<fs::path> files = files_in(folder);
  const auto ending = [&](const std::vector<std::string>& endings) { return with_ending(files, endings); };
  const bool has_images = std::ranges::any_of(files, has_tiff_name);
  for (const auto& found :
       {ending({".xtekct"}), skyscan_logs(files), ending({"scan settings.txt"}),
        ending({"data settings xre.txt"}), has_images ? std::vector<fs::path>() : ending({".nxs", ".nx"}),
        has_images ? std::vector<fs::path>()
                   : ending({".h5", ".hdf5", ".hdf", ".mrc", ".mrcs", ".st", ".ali"})}) {
    if (found.size() > 1)
      throw InputError("the folder {} holds several scans, such as {} and {}. Name the file of one",
                       folder.string(), found[0].filename().string(), found[1].filename().string());
    if (!found.empty()) return found.front();
  }
  return folder;
}

/// HDF5 can crash, loop or take all memory on a damaged file. A row of each stack that `open()` finds is read
/// too.
void require_sound(const fs::path& file, const std::function<Scan()>& open) {
  const auto seconds = lesser<Index>(5 + static_cast<Index>(fs::file_size(file) >> 17U), 300);
  const bool survives = survives_rehearsal(seconds, [&] {
    Scan scan = open();
    const auto try_row = [](const Frames& frames) {
      if (frames->extent.size() == 0 || frames->extent.columns > kMaxSide) return;
      try {
        frames->read({0, 1}, {0, 1}, std::vector<float>(frames->extent.columns).data());
      } catch (const InputError&) {
        // That row may not be wanted.
      }
    };
    if (scan.projections) try_row(scan.projections);
    scan.for_each_reference(try_row);
  });
  if (!survives)
    throw InputError("{} is damaged, so that HDF5 fails on it. Restore it from a copy", file.string());
}

Frames sound_images_at(const fs::path& file, const std::string& path) {
  require_sound(file, [&] {
    Scan scan;
    scan.projections = images_at(open_input(file), path);
    return scan;
  });
  return images_at(open_input(file), path);
}

Scan read_hdf5(const ScanSource& source) {
  const hdf5::Reader file = open_input(source.path);
  const bool has_exchange = file.has(kDataPath) && !source.key_dataset;
  std::optional<Scan> scan = has_exchange ? std::nullopt : read_nexus(file, source);
  return scan ? *scan : read_data_exchange(file, source);
}

Scan read_any(ScanSource source) {
  if (fs::is_directory(source.path)) source.path = leading_file(source.path);
  const FileKind kind = fs::is_directory(source.path) ? FileKind::tiff : kind_of(source.path);
  if (kind == FileKind::hdf5) {
    require_sound(source.path, [&] { return read_hdf5(source); });
    return read_hdf5(source);
  }
  if (source.dataset || source.key_dataset || source.angle_dataset)
    throw InputError("{} is not HDF5, and has no datasets. Leave out their options", source.path.string());
  if (kind == FileKind::tiff) return read_tiff_scan(source);
  if (source.sinograms)
    throw InputError("{} describes projections. Leave out --sinograms", source.path.string());
  return kind == FileKind::mrc       ? read_mrc_scan(source)
         : kind == FileKind::nikon   ? read_nikon(source)
         : kind == FileKind::skyscan ? read_skyscan(source.path)
                                     : read_flexray(source.path);
}

Scan scan_of_array(const ScanSource& source) {
  if (source.dataset || source.key_dataset || source.angle_dataset)
    throw InputError("an array has no datasets. Leave out their options");
  Scan scan;
  scan.format = "an array";
  scan.projections = source.sinograms ? reordered(source.own_views, kSinogramOrder) : source.own_views;
  return scan;
}

/// `where` is TIFF images, an MRC or HDF5 file, "FILE:DATASET", or a dataset of the scan's own file.
Frames open_references(const std::string& where, const fs::path& scan, bool flats) {
  if (fs::is_directory(where) || is_pattern(where)) return tiff_frames(tiff_files_at(where));
  if (const std::size_t colon = where.rfind(":/"); !fs::exists(where) && colon != std::string::npos)
    return sound_images_at(where.substr(0, colon), where.substr(colon + 1));
  if (!fs::exists(where) && fs::is_regular_file(scan) && kind_of(scan) == FileKind::hdf5) {
    if (hdf5::Reader(scan).has(where)) return sound_images_at(scan, where);
  }
  if (kind_of(where) == FileKind::tiff) return tiff_frames({where});
  // Another scan's own, or else all of its images.
  ScanSource other;
  other.path = where;
  other.wants_angles = false;
  const Scan holder = read_any(other);
  if (holder.obstacle) throw InputError("{}", *holder.obstacle);
  const Frames own = !flats ? holder.darks : holder.flats.empty() ? nullptr : holder.flats.front().frames;
  return own ? own : holder.projections;
}

}  // namespace

Index Scan::flat_count() const {
  Index count = 0;
  for (const FlatGroup& group : flats) count += frame_count(group.frames);
  return count;
}

Scan open_scan(const ScanSource& source) try {
  Scan scan = source.own_views ? scan_of_array(source) : read_any(source);
  scan.name = source.path.string();
  if (!scan.projections)
    throw InputError("{} has only flats, darks or invalid frames. Give a scan with projections", scan.name);
  if (source.flats) {
    scan.flats = {{source.own_flats ? source.own_flats : open_references(*source.flats, source.path, true)}};
    scan.open_beam.reset();
  }
  if (source.darks)
    scan.darks = source.own_darks ? source.own_darks : open_references(*source.darks, source.path, false);
  const Extent extent = scan.extent();
  if (scan.obstacle && extent.plane_size() == 0) return scan;
  validate_scan_extent(extent);
  scan.for_each_reference([&](const Frames& frames) {
    if (frames->extent.rows != extent.rows || frames->extent.columns != extent.columns) {
      throw InputError(
          "{} has frames of {} x {} pixels, but the projections have {} x {}. Give frames of the same size",
          frames->label, frames->extent.rows, frames->extent.columns, extent.rows, extent.columns);
    }
    validate_scan_extent(frames->extent);
  });
  return scan;
} catch (const fs::filesystem_error& error) {
  throw InputError("cannot read {}: {}. Check the path and its permissions", error.path1().string(),
                   error.code().message());
}

Scan picked(Scan scan, const Pick& pick) {
  scan.projections = picked(scan.projections, pick);
  std::vector<Index> numbers = pick.frames;
  for (Index& number : numbers) number = scan.number_of(number);
  scan.view_numbers = std::move(numbers);
  scan.for_each_reference([&](Frames& frames) {
    frames = picked(frames, {indices_of({0, frames->extent.planes}), pick.rows, pick.columns});
  });
  return scan;
}

}  // namespace strata
