#include "core/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <set>

#include "core/error.hpp"

namespace strata {
namespace {

std::array<std::atomic<const char*>, 4> doomed_paths{};
std::atomic<int> requested_stop = 0;
std::atomic<bool> term_requests_stop = false;

extern "C" void on_signal(int number) {
  if (number == SIGUSR1 || (number == SIGTERM && term_requests_stop.exchange(false))) {
    requested_stop = number;
    return;
  }
  remove_doomed_files();
  if (std::signal(number, SIG_DFL) == SIG_ERR || std::raise(number) != 0) _exit(1);
}

auto set_handler(int number, void (*handler)(int)) {
  const auto previous = std::signal(number, handler);
  if (previous == SIG_ERR) throw RunError("cannot set a signal handler: {}", std::strerror(errno));
  return previous;
}

}  // namespace

void handle_signals() {
  set_handler(SIGUSR1, on_signal);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that was ignored, as under nohup, stays so.
    static std::set<int> ignored;
    if (set_handler(number, on_signal) == SIG_IGN) ignored.insert(number);
    if (ignored.contains(number)) set_handler(number, SIG_IGN);
  }
  // A blocked signal stays blocked in every program that is started, unless a launcher steps in.
  sigset_t stops{};
  if (sigemptyset(&stops) != 0 || sigaddset(&stops, SIGUSR1) != 0 ||
      pthread_sigmask(SIG_UNBLOCK, &stops, nullptr) != 0)
    throw RunError("cannot unblock SIGUSR1");
  // A file-size limit then fails a write, which is reported, and does not kill the process.
  set_handler(SIGXFSZ, SIG_IGN);
}

void stop_in_order_on_term() { term_requests_stop = true; }

int stop_signal() { return requested_stop; }

DoomedFile::DoomedFile(const char* path) : path_(path) {
  auto* const free = std::find(doomed_paths.begin(), doomed_paths.end(), nullptr);
  if (free == doomed_paths.end()) throw RunError("too many files are being written at once");
  *free = path;
}

DoomedFile::~DoomedFile() { *std::find(doomed_paths.begin(), doomed_paths.end(), path_) = nullptr; }

void remove_doomed_files() {
  for (const auto& slot : doomed_paths) {
    if (const char* path = slot.load()) unlink(path);
  }
}

}  // namespace strata
