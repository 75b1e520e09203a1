#include "io/pending_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iostream>
#include <random>

#include "core/error.hpp"
#include "core/text.hpp"

namespace strata {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> removed_on_signal = nullptr;

extern "C" void remove_and_die(int signal_number) {
  if (const char* path = removed_on_signal.load()) unlink(path);
  if (std::signal(signal_number, SIG_DFL) == SIG_ERR || std::raise(signal_number) != 0) _exit(1);
}

void handle_signals() {
  for (const int signal_number : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that was ignored, as under nohup, stays so.
    if (std::signal(signal_number, remove_and_die) == SIG_IGN &&
        std::signal(signal_number, SIG_IGN) == SIG_ERR) {
      throw RunError("cannot set a signal handler: {}", std::strerror(errno));
    }
  }
}

fs::path folder_of(const fs::path& file) { return fs::absolute(file).parent_path(); }

}  // namespace

fs::path PendingFile::create_for(const fs::path& destination, bool overwrite) {
  std::error_code unreachable;  // creating the file reports it
  const fs::file_status existing = fs::status(destination, unreachable);
  if (!destination.has_filename() || (fs::exists(existing) && !fs::is_regular_file(existing))) {
    throw InputError("the output {} is a folder or a device. Give a file name", destination.string());
  }
  if (fs::exists(existing) && !overwrite)
    throw InputError("the output {} exists. Give another name, or --overwrite", destination.string());
  fs::path temporary =
      fmt::format("{}.{:08x}.partial", fs::absolute(destination).string(), std::random_device{}());
  if (!std::ofstream(temporary)) {
    throw InputError("cannot write {}: {}. Give a path in a folder that exists and that you may write to",
                     destination.string(), std::strerror(errno));
  }
  return temporary;
}

PendingFile::PendingFile(fs::path temporary) : temporary_(std::move(temporary)) {
  removed_on_signal = temporary_.c_str();
  handle_signals();
}

PendingFile::~PendingFile() {
  if (descriptor_ >= 0 && close(descriptor_) != 0) std::cerr << "strata: warning: cannot close the output\n";
  std::error_code already_gone;
  if (owned_) fs::remove(temporary_, already_gone);
  disown();
}

void PendingFile::disown() {
  owned_ = false;
  removed_on_signal = nullptr;
}

int PendingFile::descriptor() {
  if (descriptor_ < 0) descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0)
    throw InputError("cannot open {}: {}. Put the output on a file system that all ranks share",
                     temporary_.string(), std::strerror(errno));
  return descriptor_;
}

void PendingFile::require_space(Index bytes) const {
  const auto available = static_cast<Index>(fs::space(temporary_).available);
  if (bytes > available) {
    throw InputError(
        "the output needs {}, and {} has {} free. Free some space, write elsewhere, or make the output "
        "smaller",
        format_bytes(bytes), folder_of(temporary_).string(), format_bytes(available));
  }
}

void PendingFile::claim_space() {
  if (fallocate(descriptor(), 0, 0, static_cast<off_t>(fs::file_size(temporary_))) != 0 &&
      errno != EOPNOTSUPP) {
    throw InputError("cannot make room for the output in {}: {}. Free some space, or write elsewhere",
                     folder_of(temporary_).string(), std::strerror(errno));
  }
}

void PendingFile::write(Index byte_offset, std::span<const float> values) {
  for (auto rest = std::as_bytes(values); !rest.empty();) {
    const ssize_t written = pwrite(descriptor(), rest.data(), rest.size(), byte_offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) throw RunError("cannot write {}: {}", temporary_.string(), std::strerror(errno));
    rest = rest.subspan(written);
    byte_offset += written;
  }
}

void PendingFile::flush() {
  if (fsync(descriptor()) != 0)
    throw RunError("cannot write {}: {}", temporary_.string(), std::strerror(errno));
}

void PendingFile::commit(const fs::path& destination, bool overwrite) {
  flush();
  disown();
  if (!overwrite && fs::exists(destination)) {
    throw RunError("{} appeared during the run and is kept. The complete result is in {}: rename it",
                   destination.string(), temporary_.string());
  }
  fs::rename(temporary_, destination);
}

}  // namespace strata
