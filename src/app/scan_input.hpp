// A scan made ready for a command that needs its pixels: opened, with its axis and its drift found.
#pragma once

#include "app/distributed_problem.hpp"
#include "app/setup.hpp"
#include "app/task.hpp"
#include "calibrate/find_axis.hpp"
#include "preprocess/load_scan.hpp"

namespace strata {

/// The constructor and load() are collective.
class ScanInput {
 public:
  /// It writes what it resolved back into the options.
  ScanInput(Session& session, Options& options, Remarks& remarks);

  const Scan& file() const { return file_; }
  const Setup& setup() const { return setup_; }
  const Corrections& corrections() const { return setup_.corrections; }

  /// In the raw image, if it was looked for.
  const std::optional<FoundAxis>& axis() const { return axis_; }

  /// Cropped, and with only the views that are used.
  const Scan& used() const { return used_; }

  /// Rows that are read are kept from now on.
  void keep_rows_read();

  /// This rank's views and rows for the problem's slices, as line integrals.
  Array load(DistributedProblem& problem, const Task& task, RepairCounts& repairs) const;

  /// Collective. Logs the sums over all ranks.
  void report(RepairCounts repairs) const;
  void describe(const Log& log) const;

 private:
  void locate_axis(Options& options, Remarks& remarks);
  void measure_air(const Options& options);

  Session& session_;
  Scan file_;
  Scan used_;
  Values values_ = Values::line_integrals;
  Setup setup_;
  std::optional<FoundAxis> axis_;
};

}  // namespace strata
