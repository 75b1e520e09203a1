#include "batch/watched_folder.hpp"

#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include "batch/scan_paths.hpp"
#include "core/file.hpp"
#include "core/file_stamp.hpp"
#include "formats/file_kind.hpp"
#include "formats/series/file_series.hpp"

namespace strata::internal {
namespace {

namespace fs = std::filesystem;

bool is_locked_by_writer(const fs::path& path) try {
  if (!fs::is_regular_file(path)) return false;
  const File file(path, File::Mode::read);
  return flock(file.descriptor(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
} catch (const FileError&) {
  return false;  // Opening the scan reports that.
}

bool is_or_holds(const fs::path& folder, const fs::path& other) {
  const fs::path way = fs::weakly_canonical(other).lexically_relative(fs::weakly_canonical(folder));
  return !way.empty() && *way.begin() != "..";
}

}  // namespace

WatchedFolder::WatchedFolder(const Config& batch)
    : watched_(batch.batch.watch.value()),
      outputs_(fs::absolute(fixed_folder_of(batch.output.path.value()) / ".")),
      has_raw_images_(batch.scan.raw.shape.has_value()) {
  constexpr double kUsualSettleSeconds = 5;
  settle_seconds_ = seconds_in(batch.batch.settle_time).value_or(kUsualSettleSeconds);
  fs::path folder = watched_.has_filename() ? watched_ : watched_.parent_path();
  for (fs::path part = folder; part.has_relative_path(); part = part.parent_path()) {
    if (is_pattern(part)) folder = part.parent_path();
  }
  folder = fs::absolute(folder / ".");
  if (!fs::is_directory(folder))
    throw InputError("<<watch>> is {}, which is not a folder or a pattern in one. Check the path",
                     watched_.string());
  if (identity_of(folder) == identity_of(outputs_))
    throw InputError(
        "the volumes would go into the watched folder, and be taken for scans. Give <<output>> a folder of "
        "its own");
}

std::vector<fs::path> WatchedFolder::candidates() const {
  std::vector<fs::path> scans;
  if (fs::is_directory(watched_)) {
    std::ranges::copy_if(files_in(watched_), std::back_inserter(scans), [](const fs::path& file) {
      const FileKind kind = kind_by_name(file);
      return kind == FileKind::hdf5 || kind == FileKind::mrc || kind == FileKind::zeiss;
    });
    std::ranges::copy(folders_in(watched_), std::back_inserter(scans));
  } else {
    scans = scan_paths(watched_, has_raw_images_);
  }
  // The volumes' folder may lie within the watched one, or above it.
  const bool is_above = is_or_holds(outputs_, watched_);
  std::erase_if(scans, [&](const fs::path& scan) {
    return is_or_holds(scan, outputs_) || (!is_above && is_or_holds(outputs_, scan));
  });
  return scans;
}

WatchedFolder::Signature WatchedFolder::signature_of(const fs::path& scan, bool with_contents) {
  Signature signature;
  const auto add = [&](const fs::path& path) {
    if (const auto stamp = stamp_of(path))
      signature = {signature.files + 1, signature.bytes + stamp->bytes,
                   greater(signature.modified, stamp->modified)};
  };
  const fs::path top = is_pattern(scan) ? folder_of(scan) : scan;
  add(top);
  // Files may go while they are listed. The signature then differs from the next one.
  std::error_code error;
  for (auto entry = with_contents ? fs::recursive_directory_iterator(top, error)
                                  : fs::recursive_directory_iterator();
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
    add(entry->path());
  return signature;
}

std::vector<fs::path> WatchedFolder::poll() {
  if (std::exchange(has_given_out_, false)) since_change_ = {};
  std::vector<fs::path> complete;
  for (const fs::path& scan : candidates()) {
    Entry& entry = entries_[scan];
    if (entry.taken_at == signature_of(scan, false)) continue;
    const Signature now = signature_of(scan, true);
    if (now != entry.signature || entry.taken_at) entry = {now, {}, {}};
    if (entry.since_change.seconds() < settle_seconds_) since_change_ = {};
    // An empty file or folder has only just been made.
    const bool is_empty = now.files == 1 && (now.bytes == 0 || fs::is_directory(scan));
    if (entry.since_change.seconds() < settle_seconds_ || is_empty || is_locked_by_writer(scan)) continue;
    entry.taken_at = signature_of(scan, false);
    complete.push_back(scan);
    has_given_out_ = true;
  }
  return complete;
}

}  // namespace strata::internal
