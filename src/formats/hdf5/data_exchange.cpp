// Reads a scan from a Data Exchange file, the HDF5 layout that keeps the projections, flats, darks and angles
// in the group /exchange. It also reads any other HDF5 file whose datasets the user names.
#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/hdf5/hdf5_fields.hpp"
#include "formats/readers.hpp"
#include "geometry/orbit.hpp"
#include "io/layout.hpp"

namespace strata::internal {
namespace {

/// Opens the flats or the darks at `path`, or returns null. Without an `axes` attribute of their own, they
/// are stored either in the projections' axis order or as a plain stack of images.
Frames exchange_references(const hdf5::Reader& file, const std::string& path, AxisOrder order,
                           std::optional<Index> step, Scan& scan) {
  if (!file.has(path)) return nullptr;
  if (const auto obstacle = file.obstacle_to(path)) {
    scan.obstacle = scan.obstacle.value_or(*obstacle);
    return nullptr;
  }
  Frames frames = images_at(file, path, order, step);
  if (frames->extent.rows != scan.extent().rows || frames->extent.columns != scan.extent().columns)
    frames = images_at(file, path, {0, 1, 2}, step);
  return frames->extent.planes == 0 ? nullptr : frames;
}

/// Takes the angles from the planned start and step of the rotation, as the APS's TomoScan records them.
void find_planned_angles(const hdf5::Reader& file, Scan& scan) {
  const std::string group = "/process/acquisition/rotation";
  const auto number = [&](const std::string& name) {
    const auto value = scalar_at(file, group + "/rotation_" + name);
    return value ? value : scalar_at(file, group + "/" + name);
  };
  const auto start = number("start");
  const auto step = number("step");
  if (!start || !step) return;
  const Index views = scan.extent().planes;
  scan.geometry.angles = evenly_spaced(*start, *start + *step * static_cast<double>(views - 1), views);
  scan.geometry.angles_source = fmt::format("{} in {}", group, file.name());
  scan.diagnostics.assume("no theta, so the angles are those planned in {} (<<angles>>)", group);
  if (const auto planned = number("num_angles"); planned && planned != static_cast<double>(views)) {
    scan.diagnostics.warn(
        "{:g} views were planned and the file has {}, which are taken as the first. If they are not, give "
        "<<angles>>",
        *planned, views);
  }
}

/// Applies Data Exchange's rule for a file without theta: the angles run evenly from 0 to 180 degrees.
void assume_half_turn(Scan& scan) {
  scan.geometry.angles = evenly_spaced(0, 180, scan.extent().planes);
  scan.diagnostics.warn(
      "the scan has no angles, so by Data Exchange's rule they run evenly from 0 to 180 degrees, with a view "
      "at both ends. If they do not, give <<angles>>");
}

void find_instrument(const hdf5::Reader& file, Scan& scan) {
  const std::string instrument = "/measurement/instrument/";
  // The detector's own pixel_size is not used: it leaves out the objective's magnification, and so is not the
  // pixel size at the sample.
  for (const char* path : {"detection_system/objective/resolution", "objective/resolution",
                           "detector/actual_pixel_size_x", "detector/x_actual_pixel_size"}) {
    std::optional<double>& pixel = scan.geometry.orbit.pixel_size;
    if (!pixel) pixel = millimetres_at(file, instrument + path, "um");
  }
  scan.energy = kiloelectronvolts_at(file, instrument + "monochromator/energy");
}

/// Finds the flats' exposure time, which TomoScan has kept in two places. It also stores one when the flats
/// were taken with the views' time, and then says "Same" beside it.
void find_flat_exposure(const hdf5::Reader& file, Scan& scan) {
  const std::string detector = "/measurement/instrument/detector/";
  const auto of_views = scalar_at(file, detector + "exposure_time");
  if (scan.flats.empty() || !(of_views > 0.)) return;
  for (const std::string& group : {std::string("/process/acquisition/flat_fields/"), detector}) {
    if (lower_case(file.text_at(group + "different_flat_exposure").value_or("")) == "same") return;
    for (const char* name : {"flat_exposure_time", "exposure_time_flat"}) {
      if (const auto of_flats = scalar_at(file, group + name); of_flats > 0.) {
        scan.flats.front().illumination.assign(scan.flat_count(), *of_flats / *of_views);
        return;
      }
    }
  }
}

void warn_of_shifts(const hdf5::Reader& file, const std::string& images, Diagnostics& diagnostics) {
  for (const char* axis : {"_shift_x", "_shift_y"}) {
    if (file.holds_numbers(images + axis) && !scalar_at(file, images + axis))
      diagnostics.warn(
          "the shifts in {}{} are not applied, since their sign is unknown. Give them as <<shifts>>", images,
          axis);
  }
}

}  // namespace

Scan read_data_exchange(const hdf5::Reader& file, const ScanSource& source) {
  std::string path = source.dataset.value_or(kDataPath);
  // The user may name an exchange group in place of its images.
  if (file.is_group(path) && file.has(path + "/data")) path = std::filesystem::path(path) / "data";
  if (!file.has(path) && !source.dataset) {
    throw InputError("{} is neither Data Exchange nor NXtomo. Name its images with <<dataset>>", file.name());
  }
  refuse_volume(file, path);
  Scan scan;
  scan.format = source.dataset ? "HDF5" : "Data Exchange";
  scan.geometry = read_stored_geometry(file);
  // The angles, flats and darks lie in the same group as the images, whichever exchange group that is.
  const auto beside = [&](const std::string& usual) {
    return (std::filesystem::path(path).parent_path() / std::filesystem::path(usual).filename()).string();
  };
  const std::string angles = source.angle_dataset.value_or(beside(kAnglesPath));
  GeometrySpec& spec = scan.geometry;
  if (source.wants_angles && (source.angle_dataset || file.has(angles))) {
    const hdf5::Dataset dataset = file.dataset(angles);
    spec.angles = in_degrees(file, angles, dataset.read_all(), scan.diagnostics);
    spec.angles_source = dataset.label();
  }
  open_images(file, path, source, count_of(spec.angles), scan);
  if (scan.extent().size() == 0) return scan;
  spec.angles = of_step(std::move(spec.angles), source.step, scan.extent().planes);
  const AxisOrder order = source.sinograms ? kSinogramOrder : axis_order(file, path, {0, 1, 2});
  if (const Frames flats =
          source.flats ? nullptr : exchange_references(file, beside(kFlatsPath), order, source.step, scan))
    scan.flats = {{flats}};
  if (!source.darks) scan.darks = exchange_references(file, beside(kDarksPath), order, source.step, scan);
  if (source.wants_angles && spec.angles.empty() && spec.vectors.empty()) {
    find_planned_angles(file, scan);
    if (spec.angles.empty() && !source.dataset) assume_half_turn(scan);
  }
  find_instrument(file, scan);
  find_flat_exposure(file, scan);
  warn_of_shifts(file, path, scan.diagnostics);
  return scan;
}

}  // namespace strata::internal
