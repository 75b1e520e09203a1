#include "batch/rank_groups.hpp"

#include <algorithm>

#include "setup/method.hpp"
#include "setup/projector_choice.hpp"
#include "setup/solver_checks.hpp"

namespace strata::internal {
namespace {

/// The expected time of one scan, or infinity if it does not fit.
double seconds_on(const Method& method, const PlannedJob& job) try {
  constexpr double kSecondsOnOneRank = 0.2;    // for the checks and the axis
  constexpr double kFileBytesPerSecond = 2e9;  // of each rank
  const ProblemSpec& problem = method.problem;
  const Subproblem whole = whole_problem(problem.geometry, problem.grid);
  const Planner planner = planner_for(problem, choose_model(problem, whole, job), whole, job.kinds,
                                      job.hardware, job.run, job.cluster);
  const Plan plan = planner.plan(planner.block_from(0, job.ranks), job.ranks);
  if (obstacle_to(plan, planner.cost_model().machine(), job.run)) return INFINITY;
  const auto bytes =
      static_cast<double>(bytes_of<float>(whole.scan_extent().size() + whole.volume_extent().size()));
  return kSecondsOnOneRank + bytes / kFileBytesPerSecond / static_cast<double>(job.ranks) +
         static_cast<double>(method.iterations()) * whole_iteration_seconds(plan, problem.grid);
} catch (const InputError&) {
  return INFINITY;
}

Index quickest_group(Session& session, const Hardware& hardware, const Config& first, Index scans) try {
  const Index ranks = session.world().size();
  Diagnostics repeated;
  const Config settings = with_likely_solver(first, repeated);
  const Method method = choose_method(
      settings, setup_for_reading(settings, open_scan(settings), UnknownAxis::find, repeated), repeated);
  const std::vector<ProjectorKind> kinds = session.backend().projector_kinds();
  std::pair<double, Index> best{INFINITY, ranks};
  for (Index group = 1; group <= ranks; ++group) {
    if (ranks % group != 0) continue;
    const double seconds = static_cast<double>(divide_up(scans, ranks / group)) *
                           seconds_on(method, {kinds, hardware, first.run, first.cluster, group});
    if (seconds < best.first) best = {seconds, group};
  }
  return best.second;
} catch (const InputError&) {
  return session.world().size();  // The scan's own run reports that.
}

}  // namespace

Index ranks_per_scan(Session& session, const Config& batch, const std::vector<Member>& members) {
  const Communicator& world = session.world();
  const auto stated = batch.batch.ranks_per_scan;
  world.collective_try([&] {
    if (stated && (*stated == 0 || world.size() % *stated != 0))
      throw InputError("<<ranks-per-scan>> is {}. Give a number that divides the {} ranks", *stated,
                       world.size());
    if (stated && stated != world.size() && batch.batch.warm_start)
      throw InputError(
          "with <<warm-start>>, each scan waits for the one before it. Leave out <<ranks-per-scan>>");
  });
  if (stated) return *stated;
  const auto is_left = [](const Member& member) { return member.error.empty() && !member.is_finished; };
  const Index scans = std::ranges::count_if(members, is_left);
  const RunConfig& run = batch.run;
  if (world.size() == 1 || scans < 2 || batch.batch.warm_start || run.view_groups || run.slabs.first_slices)
    return world.size();
  const Hardware hardware = session.hardware();
  Index group = 0;
  world.on_rank_zero([&] {
    group =
        quickest_group(session, hardware, request_of(batch, *std::ranges::find_if(members, is_left)), scans);
  });
  return world.max(group);
}

}  // namespace strata::internal
