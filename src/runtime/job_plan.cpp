#include "runtime/job_plan.hpp"

#include "core/host.hpp"
#include "core/text.hpp"
#include "runtime/distributed_problem.hpp"

namespace strata::internal {

JobPlan::JobPlan(Session& session, const ProblemSpec& problem, RunConfig run, const ClusterConfig& emulated,
                 Index reserved_host_bytes)
    : session_(session),
      run_(std::move(run)),
      spec_(problem),
      emulated_(emulated),
      whole_(whole_problem(problem.geometry, problem.grid)),
      transport_(session.choose_transport()) {
  const Communicator& world = session.world();
  // What the self-check has freed would otherwise come on top of a tight limit.
  if (run_.memory) release_free_host_memory();
  hardware_ = session.hardware();
  hardware_.host_memory -= lesser(reserved_host_bytes, hardware_.host_memory / 2);
  world.collective_try([&] {
    ranks_ = emulated.ranks ? planned_ranks(emulated) : world.size();
    if (emulated.ranks) hardware_.ranks_per_node = planned_ranks_per_node(emulated, hardware_.has_gpu);
    if (ranks_ > 1 && transport_ == TransportKind::nccl) hardware_ = with_room_for_nccl(hardware_);
    kinds_ = session.backend().projector_kinds();
  });
  Index model = 0;
  world.on_rank_zero([&] { model = static_cast<Index>(choose_model(problem, whole_, planned_job())); });
  model = world.max(model);
  world.collective_try([&] {
    planner_.emplace(
        planner_for(problem, static_cast<ProjectorModel>(model), whole_, kinds_, hardware_, run_, emulated));
  });
}

JobPlan::~JobPlan() = default;

bool JobPlan::serves(const ProblemSpec& problem) const {
  return problem.geometry == whole_.geometry && problem.grid == whole_.grid &&
         problem.projector == spec_.projector && problem.requirements == cost_model().requirements();
}

Range JobPlan::block_from(Index first) {
  if (!latest_block_.empty() && latest_block_.first == first) return latest_block_;
  const Communicator& world = session_.world();
  Index end = 0;
  world.on_rank_zero([&] { end = planner().block_from(first, ranks_).end; });
  return latest_block_ = {first, world.max(end)};
}

void JobPlan::make_layout(Range slices) {
  const Communicator& world = session_.world();
  world.on_rank_zero([&] {
    plan_ = planner().plan(slices, ranks_);
    if (const auto obstacle = obstacle_to(*plan_, cost_model().machine(), run_))
      throw InputError("{}", *obstacle);
  });
  // A block that is resumed may be larger than this run would have chosen.
  if (layout_ && plan_ && plan_->layout.storage.place != layout_->storage.place)
    session_.log().line("Memory", memory_text(*plan_, whole_.grid));
  layout_ = Layout::from_bytes(world.broadcast(plan_ ? plan_->layout.to_bytes() : ""));
  require_scratch(*layout_);
}

const Layout& JobPlan::layout_for(Range slices) {
  if (!layout_ || layout_->slices() != slices) make_layout(slices);
  session_.statistics().process_grid = layout_->process_grid;
  // A rank with little to do waits for all of another's iteration, and for all of its reading or writing.
  constexpr double kSlowestFiles = 1e7;  // bytes per second and rank
  const auto file_bytes =
      static_cast<double>(bytes_of<float>(whole_.scan_extent().size() + whole_.volume_extent().size())) /
      static_cast<double>(ranks_);
  session_.allow_waits_of(session_.world().max(plan_ ? 20 * plan_->iteration_seconds() : 0.) +
                          file_bytes / kSlowestFiles);
  return *layout_;
}

Index JobPlan::spare_host_bytes() const {
  Index spare = 0;
  if (plan_) {
    const Machine& machine = cost_model().machine();
    spare = machine.host_memory;
    if (plan_->layout.storage.place == Place::host) spare -= plan_->most(&RankCost::streamed_bytes);
    if (session_.backend().computes_on_host()) spare += machine.memory - plan_->most(&RankCost::memory_bytes);
  }
  return session_.world().max(spare);
}

DistributedProblem& JobPlan::problem_for(Range slices) {
  if (problem_ && problem_->slices() != slices) release_problem();
  if (!problem_) problem_ = std::make_unique<DistributedProblem>(*this, slices);
  return *problem_;
}

void JobPlan::release_problem() { problem_.reset(); }

void JobPlan::require_scratch(const Layout& layout) const {
  if (layout.storage.place != Place::scratch) return;
  const Index node_bytes = session_.world().max(plan_ ? plan_->most(&RankCost::streamed_bytes) : 0) *
                           cost_model().machine().ranks_per_node;
  session_.world().collective_try([&] {
    const std::string& folder = run_.scratch.value();
    std::error_code error;
    if (!std::filesystem::is_directory(folder, error))
      throw InputError("<<scratch={}>> is not a folder. Give one that exists on every node", folder);
    if (const auto free = static_cast<Index>(std::filesystem::space(folder).available); free < node_bytes) {
      throw InputError(
          "a node's arrays do not fit in memory and take up to {}, but <<scratch={}>> has {} free. Give a "
          "larger one, or use more nodes",
          format_bytes(node_bytes), folder, format_bytes(free));
    }
  });
}

void JobPlan::describe() const {
  const Log& log = session_.log();
  session_.describe_backend();
  if (!plan_) return;
  if (const ProcessGrid grid = plan_->layout.process_grid; ranks_ > 1) {
    log.line("Ranks", fmt::format("{}: {} by {}, joined by {}", ranks_, counted(grid.slabs, "slab"),
                                  counted(grid.view_groups, "view group"),
                                  transport_ == TransportKind::nccl ? "NCCL" : "MPI"));
  }
  log.line("Memory", memory_text(*plan_, whole_.grid));
  if (seen_rows().empty()) {
    log.warn(
        format_message("the grid lies wholly outside the beam, so the result is zero. Check <<origin>>, "
                       "<<size>> and the geometry"));
  } else {
    log.line("Kernel", kernel().name + (spec_.projector.model == ProjectorChoice::automatic
                                            ? format_message(", the fastest here (<<projector=auto>>)")
                                            : ""));
    if (const auto advice =
            advice_on_projector(spec_, whole_iteration_seconds(*plan_, whole_.grid), planned_job()))
      log.line("", *advice);
  }
}

JobPlan& PlanCache::plan_for(const ProblemSpec& problem, Index reserved_host_bytes) {
  if (session_.world().all(plan_ && plan_->serves(problem))) return plan_.value();
  plan_.reset();  // so that the new plan counts this one's memory as free
  ++plans_made_;
  return plan_.emplace(session_, problem, session_.run_config(), ClusterConfig(), reserved_host_bytes);
}

}  // namespace strata::internal
