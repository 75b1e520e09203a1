// Prints what the user sees during a run: labelled lines, warnings, and the progress of the iterations.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/index.hpp"
#include "core/message.hpp"
#include "core/profile.hpp"

namespace strata::internal {

/// A line or a warning as the user saw it.
struct LogEntry {
  std::string label;
  std::string text;
  bool is_warning = false;
};

/// Writes labelled lines to standard output and warnings to standard error. Only one rank's log prints.
class Log {
 public:
  /// A listener that is not empty receives the lines and the warnings in place of the two streams.
  using Listener = std::function<void(const std::string& text, bool is_warning)>;

  /// A log that prints nothing.
  Log() = default;
  /// `spell` writes the options that a line mentions.
  Log(SpellOption spell, Listener listener) : spell_(spell), listener_(std::move(listener)) {}

  /// A log that gives its warnings to `watcher` in place of showing them, and shows its lines only if it
  /// `shows_lines`.
  Log watched(std::function<void(const std::string& warning)> watcher, bool shows_lines) const;

  /// A log that also appends all to `transcript`, even the lines that it does not show.
  Log recorded(std::shared_ptr<std::vector<LogEntry>> transcript) const;

  /// A message as the user sees it. The log must be enabled.
  std::string spelled(const std::string& message) const { return spell_options(message, spell_); }

  bool is_enabled() const { return spell_ != nullptr; }
  bool is_on_terminal() const;
  void line(const std::string& label, const std::string& text) const;
  /// A line that is not recorded. A long run has many, and to keep them would break up its free memory.
  void progress(const std::string& label, const std::string& text) const;
  void warn(const std::string& text) const;

 private:
  SpellOption spell_ = nullptr;
  Listener listener_;
  std::function<void(const std::string&)> watcher_;
  std::shared_ptr<std::vector<LogEntry>> transcript_;
  bool shows_lines_ = true;
};

/// Iterations done and time remaining: one redrawn line on a terminal, plain lines in a batch log.
class Progress {
 public:
  /// After the first iteration, a line is printed at intervals of time and at the end. With `by_tenths`, one
  /// is also printed after each tenth of the iterations.
  Progress(Log log, Range iterations, bool by_tenths);
  void report(Index iterations_done, double residual);

  /// Makes the last report, which may come before the planned number of iterations is reached.
  void end_at(Index iterations_done, double residual) {
    iterations_.end = iterations_done;
    report(iterations_done, residual);
  }

 private:
  Log log_;
  Range iterations_;
  bool by_tenths_;
  bool redraws_;
  Stopwatch since_start_;
  Stopwatch since_line_;
};

}  // namespace strata::internal
