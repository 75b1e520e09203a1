// Finds the files of a scan by their names. A pattern is a name with the wildcards *, ? or [...].
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/diagnostics.hpp"
#include "formats/series/series_order.hpp"
#include "geometry/geometry_spec.hpp"

namespace strata::internal {

/// The name in lower case with each run of digits padded to one length, so that such keys sort by value.
std::string natural_key(const std::string& name);

/// Whether `path` is a pattern: its file name holds a wildcard, and no file has that very name.
bool is_pattern(const std::filesystem::path& path);

/// These list a folder's files, or its subfolders, without the hidden ones. Numbers in the names are sorted
/// by value, so 9 comes before 10. An empty path means the working folder.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);
std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder);

/// The `files` whose names end in one of `endings`, in any letter case. Give the endings in lower case.
std::vector<std::filesystem::path> with_ending(const std::vector<std::filesystem::path>& files,
                                               const std::vector<std::string>& endings);

/// The first of `files` that has one of `names`, in any letter case. An earlier name is preferred.
std::optional<std::filesystem::path> first_named(const FileList& files,
                                                 const std::vector<std::string>& names);

/// The image files in the folder `where`, or those that match it as a pattern, in order and without copies.
/// They are all of one format, and raw binary files count only with `takes_raw`. Throws an InputError if
/// there are none.
FileList image_files_at(const std::filesystem::path& where, bool takes_raw, Diagnostics& diagnostics);

/// As image_files_at(), for TIFF files alone.
FileList tiff_files_at(const std::filesystem::path& where);

/// The image files named `prefix`, in any letter case, and then only a number.
FileList numbered_images(const std::filesystem::path& folder, const std::string& prefix);

/// Puts the files of one series in order, and warns of whatever makes that order doubtful.
FileList in_checked_order(const FileList& series, Diagnostics& diagnostics);

/// Fills in the angles of `spec` from the text file at `path`, which has one angle on each line.
void read_angle_list(const std::filesystem::path& path, GeometrySpec& spec, Diagnostics& diagnostics);

}  // namespace strata::internal
