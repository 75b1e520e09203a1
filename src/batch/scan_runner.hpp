// Reconstructs one scan after another on a group of ranks, which keeps its back end and its plan between
// them.
#pragma once

#include "batch/members.hpp"
#include "batch/summary.hpp"
#include "mpi/watchdog.hpp"
#include "pipeline/checkpoint_timer.hpp"
#include "runtime/job_plan.hpp"

namespace strata::internal {

class ScanRunner {
 public:
  /// Collective over `group`. Its first rank logs, and with `shows_steps` as much as a lone run does.
  ScanRunner(const Communicator& group, const Config& batch, FrontEnd front_end, ReportError report,
             bool shows_steps);

  Session& session() { return session_; }

  /// Collective. `request` is the member's. A failure is reported and becomes the outcome, unless the other
  /// ranks of the group cannot know of it. Only the first rank's outcome has the warnings.
  Outcome run(const Member& member, const Config& request, CheckpointTimer& timer);

 private:
  void reconstruct(const Member& member, const Config& request, CheckpointTimer& timer);

  Log log_;
  ReportError report_;
  bool shows_steps_;
  bool warns_of_clipping_;
  Outcome outcome_;
  Session session_;
  PlanCache plans_;
};

}  // namespace strata::internal
