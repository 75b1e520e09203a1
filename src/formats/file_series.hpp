// Finding a scan's files by their names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "geometry/geometry_spec.hpp"

namespace strata {

/// Whether nothing has this name, and it has * or ? in it.
bool is_pattern(const std::filesystem::path& path);

/// Without hidden ones, and with numbers in their natural order: 9 before 10. An empty path is this folder.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);
std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder);

/// `endings` are in lower case, and match any.
std::vector<std::filesystem::path> with_ending(const std::vector<std::filesystem::path>& files,
                                               const std::vector<std::string>& endings);

/// In a folder, or matching a pattern. There is at least one.
std::vector<std::filesystem::path> tiff_files_at(const std::filesystem::path& where);

/// The TIFF files named `prefix`, in any letter case, and then only a number.
std::vector<std::filesystem::path> numbered_images(const std::filesystem::path& folder,
                                                   const std::string& prefix);

/// What the files of a series share: the folder, and the name without its numbers.
std::string series_of(const std::filesystem::path& file);

/// The first file after which a step in the numbering is longer than the shortest, if there is one.
std::optional<std::filesystem::path> file_before_gap(const std::vector<std::filesystem::path>& series);

/// Fills in the angles from the list at `path`, one a line.
void read_angle_list(const std::filesystem::path& path, GeometrySpec& spec, Remarks& remarks);

}  // namespace strata
