// Holds what a search for the geometry found, in the pixels and the view numbers of the scan's file, and
// converts it to and from the forms in which it is stored. See docs/alignment.md.
#pragma once

#include <optional>
#include <string>

#include "geometry/poses.hpp"
#include "io/hdf5.hpp"

namespace strata::internal {

struct CalibratedValue {
  std::string key;  ///< of its option
  double value = 0;
  std::optional<double>
      uncertainty;  ///< a standard deviation; nothing if the views do not determine the value
  bool is_applied = false;
};

struct Alignment {
  bool is_applied = false;  ///< false if it fits no better than the nominal geometry
  std::vector<CalibratedValue> constants;
  /// One for each of the file's views, or none if only constants were searched for. They are the nominal ones
  /// unless the alignment is applied.
  std::vector<ViewPose> poses;
  /// The share of the views' edges that a volume leaves unexplained, with the nominal and the found geometry.
  std::array<double, 2> residuals{};
  Index binning = 1;  ///< of the finest views that were fitted
  Extent slices_extent;
  std::vector<float> slices;  ///< one with the nominal geometry, and one with the found geometry
};

/// The form in which a checkpoint holds it.
std::string text_of(const Alignment& alignment);
Alignment alignment_from_text(const std::string& text);

/// Writes the group /process/alignment, which has alignment_numbers() numbers.
void write_alignment(hdf5::Writer& file, const Alignment& alignment);
Index alignment_numbers(const Alignment& alignment);

/// The first line of a file of shifts that Strata wrote.
inline constexpr const char* kShiftsStart = "# Strata's shifts";

/// The number of columns that hold the poses: 2 for shifts alone, or else 4.
Index pose_columns(std::span<const ViewPose> poses);
std::vector<double> numbers_from_poses(std::span<const ViewPose> poses);

/// The contents of a file of shifts.
std::string shifts_table(std::span<const ViewPose> poses);

/// The numbers in a file of shifts, line after line. Throws an InputError unless it has a line for each view.
std::vector<double> read_shifts(const std::filesystem::path& path, Index views);

/// Throws an InputError unless `numbers` are 2 or 4 for each view of `scan`, and are of a size that poses can
/// have. `source` is for messages.
std::vector<ViewPose> poses_from_numbers(std::span<const double> numbers, Extent scan,
                                         const std::string& source);

}  // namespace strata::internal
