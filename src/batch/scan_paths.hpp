// Turns the names that a user gives into the paths of scans, and the scans into the names of their outputs.
#pragma once

#include <filesystem>

#include "options/config.hpp"

namespace strata::internal {

/// The scans that `given` stands for, in the order of the numbers in their names. A pattern of images is one
/// scan, and any other pattern is a scan for each file or folder that it matches. With `has_raw_images`, any
/// file may be an image.
std::vector<std::filesystem::path> scan_paths(const std::filesystem::path& given, bool has_raw_images);

/// A file's name without its extension, or the name of the folder that a scan is or that its images are in.
std::string scan_name(const std::filesystem::path& scan);

/// What the placeholders {name}, {folder} and {index} stand for. {index:4} has at least four digits.
struct Placeholders {
  std::string name;
  std::string folder;  ///< the name of the one that holds the scan
  Index index = 0;
};

bool has_placeholder(const std::string& pattern);
std::string filled_in(const std::string& pattern, const Placeholders& values);

/// The folder that is the same in all names that `pattern` gives.
std::filesystem::path fixed_folder_of(const std::string& pattern);

}  // namespace strata::internal
