// What signals do to the process: ask it to stop in order, or end it without leaving half-written files.
#pragma once

namespace strata {

/// From now on SIGUSR1 is noted as a request to stop. SIGINT, SIGTERM and SIGHUP end the process.
void handle_signals();

/// From now on the first SIGTERM is a request to stop as well.
void stop_in_order_on_term();

/// The signal that asked for a stop, or 0.
int stop_signal();

/// While it lives, the file is removed if a signal or remove_doomed_files() ends the process.
class DoomedFile {
 public:
  /// `path` must outlive it.
  explicit DoomedFile(const char* path);
  DoomedFile(const DoomedFile&) = delete;
  DoomedFile& operator=(const DoomedFile&) = delete;
  ~DoomedFile();

 private:
  const char* path_;
};

void remove_doomed_files();

}  // namespace strata
