// What the user sees while a command runs.
#pragma once

#include <functional>
#include <string>

#include "core/index.hpp"
#include "core/profile.hpp"

namespace strata {

/// Labelled lines on standard output, warnings on standard error. Only one rank's log speaks.
class Log {
 public:
  /// Takes the place of both streams.
  using Listener = std::function<void(const std::string& text, bool is_warning)>;

  explicit Log(bool speaks, Listener listener = {}) : speaks_(speaks), listener_(std::move(listener)) {}

  bool speaks() const { return speaks_; }
  bool is_on_terminal() const;
  void line(const std::string& label, const std::string& text) const;
  void warn(const std::string& text) const;

 private:
  bool speaks_;
  Listener listener_;
};

/// Iterations done and time remaining: one redrawn line on a terminal, plain lines in a batch log.
class Progress {
 public:
  /// Unless `by_tenths`, lines after the first come only as time passes.
  Progress(Log log, Range iterations, bool by_tenths);
  void report(Index iterations_done, double residual);

  /// The last report, which may come early.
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

}  // namespace strata
