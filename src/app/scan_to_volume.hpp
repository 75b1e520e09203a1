// What every command that turns a scan into a volume does before and after its own work.
#pragma once

#include "app/distributed_problem.hpp"
#include "app/setup.hpp"
#include "app/shared_output.hpp"
#include "app/task.hpp"
#include "io/preview.hpp"

namespace strata {

/// Every method is collective, apart from the accessors and put().
class ScanToVolume {
 public:
  /// The task's grid is the user's, or that with a margin. Its needs count the measured scan.
  using ChooseTask = std::function<Task(Options&, const Setup&, Remarks&)>;
  using TakeSlices = std::function<void(Index first, std::span<const float> values)>;

  /// Makes every check that needs no pixels.
  ScanToVolume(const Communicator& world, Options options, Remarks remarks, const ChooseTask& choose_task);

  Session& session() { return session_; }
  SharedPlanner& planner() { return *planner_; }
  SharedOutput& output() { return *output_; }
  Options& options() { return options_; }
  const Setup& setup() const { return setup_; }
  const ScanFile& scan() const { return *scan_; }

  /// This rank's views and rows for the problem's slices, as line integrals.
  Array load(DistributedProblem& problem);

  /// The same for another task, whose repairs are not reported.
  Array load_uncounted(DistributedProblem& problem, Sampling sampling);

  /// Each of the problem's slices goes to `take` on one rank.
  void hand_over(const DistributedProblem& problem, const Array& volume, const TakeSlices& take);

  /// Writes the problem's slices, less any margin.
  void save(const DistributedProblem& problem, const Array& volume);

  /// Writes whole slices, from `first` on. Each slice is put once, by one rank.
  void put(Index first, std::span<const float> values);

  /// Completes the volume and its picture, and closes the log. `annotate` adds to the file.
  void finish(const std::string& value_unit, const std::function<void(hdf5::Writer&)>& annotate);

 private:
  Array read(DistributedProblem& problem, Sampling sampling, RepairCounts& repairs);
  void report_repairs();

  Options options_;
  Session session_;
  std::optional<ScanFile> scan_;
  Values values_ = Values::line_integrals;
  Setup setup_;
  Sampling sampling_;
  std::optional<SharedPlanner> planner_;
  std::optional<SharedOutput> output_;
  std::optional<Preview> preview_;
  RepairCounts repairs_{};
};

}  // namespace strata
