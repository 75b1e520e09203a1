#include "io/slice_folder.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "io/tiff.hpp"

namespace strata::internal {
namespace {

constexpr std::string_view kSlicePrefix = "slice_";

}  // namespace

std::string slice_file_name(Index slice) { return fmt::format("{}{:05}.tif", kSlicePrefix, slice); }

std::vector<std::filesystem::path> slice_names_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(kSlicePrefix) &&
        name == slice_file_name(std::strtoll(&name[kSlicePrefix.size()], nullptr, 10)))
      names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

bool is_own_tiff(const std::filesystem::path& path) try {
  // ImageJ writes no Software tag, so a slice that was edited there and saved again counts as the user's.
  return std::filesystem::is_regular_file(path) &&
         std::string_view(Tiff(path).tag<const char*>(TIFFTAG_SOFTWARE, "")).starts_with("Strata ");
} catch (const InputError&) {
  return false;
}

std::vector<std::filesystem::path> own_slices_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> names = slice_names_in(folder);
  std::erase_if(names, [&](const std::filesystem::path& name) { return !is_own_tiff(folder / name); });
  return names;
}

}  // namespace strata::internal
