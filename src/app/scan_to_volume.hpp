// What every command that turns a scan into a volume does before and after its own work.
#pragma once

#include "app/scan_input.hpp"
#include "app/task.hpp"
#include "app/volume_export.hpp"
#include "io/preview.hpp"

namespace strata {

/// Every method is collective, apart from the accessors and put().
class ScanToVolume {
 public:
  /// The task's grid is the user's, or that with a margin. Its needs count the measured scan.
  using ChooseTask = std::function<Task(Options&, const Setup&, Remarks&)>;

  /// Finds the axis if need be, and makes every check that needs no more pixels.
  ScanToVolume(const Communicator& world, Options options, Remarks remarks, const ChooseTask& choose_task);

  Session& session() { return session_; }
  SharedPlanner& planner() { return *planner_; }
  SharedOutput& output() { return *output_; }
  Options& options() { return options_; }
  const Setup& setup() const { return input_.setup(); }
  const Task& task() const { return task_; }
  const ScanInput& input() const { return input_; }

  /// This rank's views and rows for the problem's slices, as line integrals.
  Array load(DistributedProblem& problem);

  /// Writes the problem's slices, less any margin.
  void save(const DistributedProblem& problem, const Array& volume);

  /// Writes whole slices, from `first` on. Each slice is put once, by one rank.
  void put(Index first, std::span<const float> values);

  /// Completes the volume and its picture, and closes the log. `annotate` adds to the file.
  void finish(const std::string& value_unit, const std::function<void(hdf5::Writer&)>& annotate);

 private:
  void report_repairs();

  Options options_;
  Session session_;
  ScanInput input_;
  Task task_;
  std::optional<SharedPlanner> planner_;
  std::optional<SharedOutput> output_;
  std::optional<VolumeExport> export_;
  std::optional<Preview> preview_;
  RepairCounts repairs_{};
};

}  // namespace strata
