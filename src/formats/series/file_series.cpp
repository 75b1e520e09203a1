#include "formats/series/file_series.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/file_kind.hpp"
#include "io/number_table.hpp"

namespace strata::internal {
namespace {

using std::filesystem::path;

std::vector<path> entries_of(const path& folder, bool folders) {
  std::vector<std::pair<std::string, path>> keyed;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder)) {
    const std::string name = entry.path().filename().string();
    std::error_code dangling;  // a dangling link counts as a file, and reading it fails with its name
    if (name.starts_with('.') || entry.is_directory(dangling) != folders) continue;
    keyed.emplace_back(natural_key(name), folder / name);
  }
  std::ranges::sort(keyed);
  std::vector<path> entries(keyed.size());
  std::ranges::transform(keyed, entries.begin(), [](const auto& entry) { return entry.second; });
  return entries;
}

/// The files in the folder `where`, or those that match it as a pattern. Square brackets stand for themselves
/// if some names match in that way, and otherwise for a set of characters.
FileList files_at(const path& where) {
  if (!is_pattern(where)) return files_in(where);
  const FileList all = files_in(where.parent_path());
  std::string literal;
  for (const char letter : where.filename().string())
    literal += letter == '[' ? "[[]" : std::string(1, letter);
  FileList found;
  for (const std::string& pattern : {literal, where.filename().string()}) {
    std::ranges::copy_if(all, std::back_inserter(found), [&](const path& file) {
      return fnmatch(pattern.c_str(), file.filename().c_str(), 0) == 0;
    });
    if (!found.empty()) break;
  }
  return found;
}

/// Those of `files` whose names have the first of `kinds` that occurs.
FileList of_first_kind(const FileList& files, const std::vector<FileKind>& kinds) {
  FileList found;
  for (auto kind = kinds.begin(); kind != kinds.end() && found.empty(); ++kind)
    std::ranges::copy_if(files, std::back_inserter(found),
                         [&](const path& file) { return kind_by_name(file) == *kind; });
  return found;
}

const std::vector kKindsWithHeaders{FileKind::tiff, FileKind::fits, FileKind::edf, FileKind::png};

/// Whether the file's stem is one of `stems` with something added, as file managers name a copy.
bool is_copy(const path& file, const std::set<std::string>& stems) {
  const std::string stem = file.stem().string();
  for (std::size_t cut = stem.find_first_of(" _-(~"); cut != std::string::npos;
       cut = stem.find_first_of(" _-(~", cut + 1)) {
    if (stems.contains(stem.substr(0, cut)) || stems.contains(stem.substr(cut + 1))) return true;
  }
  return false;
}

/// Drops the copies of files of the longest series, and puts the rest in order. Several series stay in the
/// natural order in which they come.
FileList arranged(FileList files, const path& where, Diagnostics& diagnostics) {
  std::map<std::string, std::set<std::string>> stems;
  for (const path& file : files) stems[series_of(file)].insert(file.stem().string());
  const auto& longest =
      *std::ranges::max_element(stems, {}, [](const auto& one) { return one.second.size(); });
  const auto is_stray = [&](const path& file) { return !longest.second.contains(file.stem().string()); };
  const auto is_left_out = [&](const path& file) { return is_stray(file) && is_copy(file, longest.second); };
  if (const auto copy = std::ranges::find_if(files, is_left_out); copy != files.end()) {
    diagnostics.warn(
        "{} is named as a copy of another file, and is left out ({} in all). If it is a view, rename it",
        copy->string(), counted(std::ranges::count_if(files, is_left_out), "such file"));
    std::erase_if(files, is_left_out);
  }
  const auto stray = std::ranges::find_if(files, is_stray);
  if (stray == files.end()) return in_checked_order(files, diagnostics);
  diagnostics.warn("{} takes in {}, which is not named as {} is. If it is no view, give a narrower pattern",
                   where.string(), stray->filename().string(), *longest.second.begin());
  return files;
}

}  // namespace

std::string natural_key(const std::string& name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of(kDigits, at), name.size());
    key += end > at ? fmt::format("{:0>24}", name.substr(at, end - at)) : name.substr(at, 1);
    at = std::max(end, at + 1);
  }
  return lower_case(key);
}

bool is_pattern(const path& name) {
  const std::string text = name.filename().string();
  const bool has_set = text.find(']', text.find('[')) != std::string::npos;
  return (has_set || text.find_first_of("*?") != std::string::npos) && !std::filesystem::exists(name);
}

std::vector<path> files_in(const path& folder) { return entries_of(folder, false); }
std::vector<path> folders_in(const path& folder) { return entries_of(folder, true); }

std::vector<path> with_ending(const std::vector<path>& files, const std::vector<std::string>& endings) {
  std::vector<path> found;
  std::ranges::copy_if(files, std::back_inserter(found), [&](const path& file) {
    const std::string name = lower_case(file.filename().string());
    return std::ranges::any_of(endings, [&](const std::string& ending) { return name.ends_with(ending); });
  });
  return found;
}

std::optional<path> first_named(const FileList& files, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto found = std::ranges::find(files, lower_case(name),
                                         [](const path& file) { return lower_case(file.filename()); });
    if (found != files.end()) return *found;
  }
  return std::nullopt;
}

FileList image_files_at(const path& where, bool takes_raw, Diagnostics& diagnostics) {
  const FileList all = files_at(where);
  FileList files = takes_raw ? of_first_kind(all, {FileKind::raw}) : FileList();
  if (files.empty()) files = of_first_kind(all, kKindsWithHeaders);
  if (files.empty() && takes_raw && is_pattern(where)) files = of_first_kind(all, {FileKind::unknown});
  if (!files.empty()) return arranged(std::move(files), where, diagnostics);
  if (all.empty() || !is_pattern(where))
    throw InputError("there are no image files at {}. Check the path", where.string());
  const FileKind kind = kind_of(all.front());
  if (kind == FileKind::unknown) refuse_format(all.front());
  if (is_image_kind(kind)) return arranged(all, where, diagnostics);
  throw InputError(
      "{} matches {} files, such as {}, and a pattern is one scan only if it is of images. Give one file, or "
      "reconstruct "
      "each with {{name}} in <<output>>",
      where.string(), name_of(kind), all.front().filename().string());
}

FileList tiff_files_at(const path& where) {
  FileList files = of_first_kind(files_at(where), {FileKind::tiff});
  if (files.empty()) throw InputError("there are no TIFF files at {}. Check the path", where.string());
  Diagnostics unused;
  return arranged(std::move(files), where, unused);
}

FileList numbered_images(const path& folder, const std::string& prefix) {
  if (!folder.empty() && !std::filesystem::is_directory(folder)) return {};
  FileList files = files_in(folder);
  std::erase_if(files, [&](const path& file) {
    const std::string stem = lower_case(file.stem().string());
    return !stem.starts_with(lower_case(prefix)) || stem.size() == prefix.size() ||
           stem.find_first_not_of(kDigits, prefix.size()) != std::string::npos;
  });
  return of_first_kind(files, kKindsWithHeaders);
}

FileList in_checked_order(const FileList& series, Diagnostics& diagnostics) {
  OrderedSeries ordered = in_order(series);
  if (ordered.before_gap) {
    diagnostics.warn(
        "the files' numbers skip after {}. Check that the angles are those of the files that are there",
        ordered.before_gap->string());
  }
  if (ordered.repeated) {
    diagnostics.warn("{} has the same number as another file, and both are taken. If it is a copy, remove it",
                     ordered.repeated->string());
  }
  if (ordered.has_rival_order) {
    diagnostics.warn(
        "the files are in the order of their counter, and not of the signed number in their names. Check "
        "that <<angles>> is in the same order");
  }
  return std::move(ordered.files);
}

void read_angle_list(const path& name, GeometrySpec& spec, Diagnostics& diagnostics) {
  spec.angles_source = name.string();
  spec.angles = angles_in_degrees(read_numbers(name, 1, "one angle"), spec.angles_source, diagnostics);
}

}  // namespace strata::internal
