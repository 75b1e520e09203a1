#include "batch/scan_paths.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>

#include "core/file_stamp.hpp"
#include "formats/file_kind.hpp"
#include "formats/series/file_series.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

/// `pattern` itself if something has that very name.
std::vector<fs::path> matches_of(const fs::path& pattern) {
  if (pattern.empty() || identity_of(pattern)) return {pattern};
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_NOESCAPE, nullptr, &found) != 0) return {};
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(paths, {},
                    [](const fs::path& path) { return std::pair(natural_key(path.string()), path); });
  return paths;
}

fs::path without_last_slash(const fs::path& path) { return path.has_filename() ? path : path.parent_path(); }

struct Placeholder {
  std::size_t first = std::string::npos;
  std::size_t end = 0;
  std::string text{};
};

/// The first one from `start` on, with what it stands for.
Placeholder next_placeholder(const std::string& pattern, std::size_t start, const Placeholders& values) {
  constexpr std::size_t kWidthAt = 6;
  for (std::size_t first = pattern.find('{', start); first != std::string::npos;
       first = pattern.find('{', first + 1)) {
    const std::size_t last = pattern.find('}', first);
    if (last == std::string::npos) break;
    const std::string word = pattern.substr(first + 1, last - first - 1);
    if (word == "name" || word == "folder")
      return {first, last + 1, word == "name" ? values.name : values.folder};
    if (word == "index") return {first, last + 1, std::to_string(values.index)};
    if (word.starts_with("index:") && word.size() <= kWidthAt + 3 &&
        word.find_first_not_of("0123456789d", kWidthAt) == std::string::npos)
      return {first, last + 1,
              fmt::format("{:0{}}", values.index, std::strtol(&word[kWidthAt], nullptr, 10))};
  }
  return {};
}

}  // namespace

std::vector<fs::path> scan_paths(const fs::path& given, bool has_raw_images) {
  const fs::path named = without_last_slash(given);
  const auto is_image = [&](const fs::path& path) {
    return !fs::is_directory(path) && (has_raw_images || is_image_kind(kind_by_name(path)));
  };
  std::vector<fs::path> scans;
  for (const fs::path& folder : matches_of(named.parent_path())) {
    const fs::path place = folder / named.filename();
    std::vector<fs::path> found =
        is_pattern(place) || identity_of(place) ? matches_of(place) : std::vector<fs::path>();
    if (!given.has_filename())
      std::erase_if(found, [](const fs::path& path) { return !fs::is_directory(path); });
    if (is_pattern(place) && std::ranges::any_of(found, is_image)) found = {place};
    scans.insert(scans.end(), found.begin(), found.end());
  }
  return scans;
}

std::string scan_name(const fs::path& scan) {
  const fs::path path = without_last_slash(fs::absolute(scan).lexically_normal());
  if (is_pattern(path)) return path.parent_path().filename();
  return fs::is_directory(path) ? path.filename() : path.stem();
}

bool has_placeholder(const std::string& pattern) {
  return next_placeholder(pattern, 0, {}).first != std::string::npos;
}

std::string filled_in(const std::string& pattern, const Placeholders& values) {
  std::string result;
  for (std::size_t start = 0;;) {
    const Placeholder next = next_placeholder(pattern, start, values);
    result += pattern.substr(start, next.first - start) + next.text;
    if (next.first == std::string::npos) return result;
    start = next.end;
  }
}

fs::path fixed_folder_of(const std::string& pattern) {
  return fs::path(pattern.substr(0, next_placeholder(pattern, 0, {}).first)).parent_path();
}

}  // namespace strata::internal
