#include "planning/planner.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "planning/slab_cuts.hpp"
#include "planning/stream_shape.hpp"

namespace strata::internal {
namespace {

/// A lower score is better. Halving the memory is worth an iteration that is longer by a tenth plus 5 ms.
double score(const Plan& plan) {
  constexpr double kUnnoticedSeconds = 0.05;
  const Index bytes = plan.most(&RankCost::memory_bytes) + plan.most(&RankCost::streamed_bytes);
  return (plan.iteration_seconds() + kUnnoticedSeconds) * std::pow(static_cast<double>(bytes), 0.15);
}

void keep_better(std::optional<Plan>& best, std::optional<Plan> tried) {
  if (tried && (!best || score(*tried) < score(*best))) best = std::move(tried);
}

/// Rounds of this many views keep the row exchange's two buffers near a twelfth of the largest rank's scan.
Index views_per_round(Extent largest) {
  const Index floats = clamped(largest.size() / 16, Index{1} << 14, Index{1} << 26);
  return greater<Index>(1, floats / greater<Index>(largest.plane_size(), 1));
}

/// A part that is as large as any rank's in every respect, placed where the shadow is tallest.
LocalExtent largest_extent(const Plan& plan) {
  LocalExtent largest = plan.ranks.front();
  Index slices = 0;
  for (const RankPlan& rank : plan.ranks) {
    if (rank.rows.size() > largest.rows.size())
      std::tie(largest.slab, largest.rows) = std::tie(rank.slab, rank.rows);
    slices = greater(slices, rank.slab.size());
    largest.views = greater(largest.views, rank.views);
    const auto widen = [](SharedLines& lines, const SharedLines& other) {
      lines = {greater(lines.theirs, other.theirs), greater(lines.ours, other.ours)};
    };
    widen(largest.exchange.all, rank.exchange.all);
    widen(largest.exchange.in_a_view, rank.exchange.in_a_view);
  }
  largest.slab = Range{0, slices}.shifted(lesser(largest.slab.first, plan.layout.slices().end - slices));
  return largest;
}

}  // namespace

std::vector<Times> Plan::times() const {
  std::vector<Times> all;
  all.reserve(ranks.size());
  for (const RankPlan& rank : ranks) all.push_back(rank.times);
  return all;
}

Index Plan::most(Index RankCost::*bytes) const {
  Index largest = 0;
  for (const RankPlan& rank : ranks) largest = greater(largest, rank.*bytes);
  return largest;
}

Planner::Planner(const Subproblem& whole, const Requirements& requirements, ProjectorKind kind,
                 const Machine& machine, PlanConstraints constraints)
    : whole_(whole),
      separates_(separates_in_z(whole)),
      constraints_(std::move(constraints)),
      cost_model_(whole, requirements, std::move(kind), machine),
      decomposition_(whole.geometry, whole.grid, requirements.subsets,
                     &cost_model_.kind().grouping_of(whole)) {}

std::vector<Index> Planner::group_counts(Index ranks) const {
  if (const Index slabs = count_of(constraints_.cuts) - 1; slabs > 0) {
    if (ranks != slabs * constraints_.view_groups.value_or(ranks / slabs)) {
      throw InputError(
          "<<slabs>> makes {}, which with whole view groups do not make {}. Change it, or <<view-groups>>",
          counted(slabs, "slab"), counted(ranks, "rank"));
    }
    return {ranks / slabs};
  }
  if (constraints_.view_groups) {
    if (*constraints_.view_groups < 1 || ranks % *constraints_.view_groups != 0) {
      throw InputError(
          "<<view-groups={}>> does not divide the number of ranks, {}. Give a divisor, or leave it out",
          *constraints_.view_groups, ranks);
    }
    return {*constraints_.view_groups};
  }
  // Far more slabs than slices, or far more groups than views, would leave most ranks idle.
  std::vector<Index> counts;
  for (Index groups = 1; groups <= ranks; ++groups) {
    if (ranks % groups != 0 || ranks / groups > 2 * whole_.grid.nz) continue;
    if (counts.empty() || groups <= 2 * count_of(whole_.geometry.views)) counts.push_back(groups);
  }
  return counts;
}

Schedule Planner::first_schedule(ProcessGrid process_grid) const {
  Schedule schedule;
  schedule.process_grid = process_grid;
  schedule.shares_rows = process_grid.slabs > 1 && !separates_ && cost_model_.requirements().projects_forward;
  schedule.batching.batches = schedule.shares_rows ? 2 : 1;
  schedule.round_views = divide_up(count_of(whole_.geometry.views), 16 * process_grid.view_groups);
  schedule.part_step = cost_model_.kind().speed.steps.slices;
  return schedule;
}

Layout Planner::first_layout(Range slices, ProcessGrid process_grid, Index memory) const {
  Layout layout{first_schedule(process_grid), constraints_.cuts};
  for (Index& cut : layout.cuts) cut = clamped(cut, slices.first, slices.end);
  if (layout.cuts.empty())
    layout.cuts = constraints_.even_slabs ? even_cuts(slices, process_grid.slabs)
                                          : balanced_cuts(cost_model_, layout, slices, memory);
  return layout;
}

/// The mean size of a rank's arrays, from a sample of even slabs. No choice of cuts changes it much, so it
/// rules out process grids quickly.
Index Planner::mean_array_bytes(Range slices, ProcessGrid process_grid) const {
  const auto count = lesser<Index>(process_grid.slabs, 32);
  Index bytes = 0;
  for (Index i = 0; i < count; ++i) {
    const Range slab = even_share(slices, process_grid.slabs, (2 * i + 1) * process_grid.slabs / (2 * count));
    bytes += cost_model_.array_bytes(cost_model_.estimate(first_schedule(process_grid), slab));
  }
  return bytes / count;
}

Plan Planner::local_extents_of(Layout layout) const {
  const ProcessGrid grid = layout.process_grid;
  Plan plan{std::move(layout), std::vector<RankPlan>(grid.slabs * grid.view_groups)};
  plan.layout.shares_rows = false;
  for (Index group = 0; group < grid.view_groups; ++group) {
    const std::vector<Share> shares = decomposition_.shares(
        decomposition_.view_group(grid.view_groups, group, {1, true}), plan.layout.cuts);
    const auto sizes = cost_model_.requirements().projects_forward ? exchange_sizes(shares)
                                                                   : std::vector<ExchangeSize>(grid.slabs);
    for (Index slab = 0; slab < grid.slabs; ++slab) {
      plan.ranks[slab * grid.view_groups + group] = {
          {shares[slab].slab, shares[slab].rows, shares[slab].view_count(), sizes[slab]}, {}};
      plan.layout.shares_rows = plan.layout.shares_rows || sizes[slab].all.sent() > 0;
    }
  }
  return plan;
}

void Planner::price(Plan& plan) const {
  for (RankPlan& rank : plan.ranks) static_cast<RankCost&>(rank) = cost_model_.cost(plan.layout, rank);
}

std::optional<Plan> Planner::resident(Range slices, ProcessGrid process_grid) const {
  const Index memory = cost_model_.machine().memory;
  if (mean_array_bytes(slices, process_grid) / 11 * 10 > memory) return std::nullopt;
  Plan plan = local_extents_of(first_layout(slices, process_grid, memory));
  const LocalExtent largest = largest_extent(plan);
  plan.layout.round_views = views_per_round(cost_model_.scan_extent(largest));
  // More stages and more parts hide more of the exchanges, but for each one the projector copies its input
  // again.
  std::optional<Plan> best;
  for (const Index stages : plan.layout.shares_rows ? std::vector<Index>{2, 3, 4} : std::vector<Index>{1}) {
    for (const Index parts :
         process_grid.view_groups > 1 ? std::vector<Index>{1, 2, 4} : std::vector<Index>{1}) {
      plan.layout.batching.batches = stages;
      plan.layout.merge_parts = parts;
      if (count_of(plan.layout.parts_of(largest.slab.size())) < parts) continue;
      price(plan);
      if (plan.most(&RankCost::memory_bytes) <= memory &&
          (!best || plan.iteration_seconds() < best->iteration_seconds()))
        best = plan;
    }
  }
  return best;
}

std::optional<Plan> Planner::streamed(Range slices, ProcessGrid process_grid) const {
  const Machine& machine = cost_model_.machine();
  Plan plan = local_extents_of(first_layout(slices, process_grid, std::numeric_limits<Index>::max()));
  plan.layout.batching.batches = 1;
  plan.layout.storage.place = Place::host;
  for (const RankPlan& rank : plan.ranks) {
    if (cost_model_.array_bytes(rank) > machine.host_memory) plan.layout.storage.place = Place::scratch;
  }
  // A smaller part's tiles are rounded down less, and so may need a little more memory than the largest
  // part's. The memory offered is then reduced until every rank fits.
  const Schedule unshaped = plan.layout;
  const LocalExtent largest = largest_extent(plan);
  for (Index memory = machine.memory;
       const auto shaped = with_stream_shape(cost_model_, unshaped, largest, memory);
       memory -= divide_up(memory, 20)) {
    static_cast<Schedule&>(plan.layout) = *shaped;
    price(plan);
    if (plan.most(&RankCost::memory_bytes) <= machine.memory) return plan;
  }
  return std::nullopt;
}

Range Planner::block_from(Index first, Index ranks) const {
  const Range rest{first, whole_.grid.nz};
  const Requirements& requirements = cost_model_.requirements();
  if (!(separates_ || !requirements.projects_forward) || !requirements.separates ||
      !constraints_.cuts.empty())
    return rest;
  const Index groups = group_counts(ranks).front();
  const Schedule schedule = first_schedule({ranks / groups, groups});
  const Index views =
      lesser(count_of(whole_.geometry.views), requirements.subsets * cost_model_.group_views(groups));
  const auto local = [&](Range slab) {
    constexpr Index kSampledShadowError = 2;
    const Index rows =
        separates_ ? slab.size() : cost_model_.workload().visibility(slab).rows.size() + kSampledShadowError;
    return LocalExtent{slab, {0, lesser(rows, whole_.rows.size())}, views, {}};
  };
  // The memory is checked at three heights, because slices beyond the detector each have their own weights,
  // and shadows are tallest far from the orbit's plane.
  const auto fits = [&](Index count) {
    const Index last = lesser(rest.end, first + count * schedule.process_grid.slabs) - count;
    return std::ranges::all_of(
        std::array{first, (first + last) / 2, separates_ ? rest.end - count : last}, [&](Index at) {
          return cost_model_.memory_bytes(schedule, local({at, at + count})) <= cost_model_.machine().memory;
        });
  };
  Index each = last_that_holds(0, rest.size(), fits);
  if (each == 0 || each * schedule.process_grid.slabs >= rest.size()) return rest;
  if (each > schedule.part_step) each = each / schedule.part_step * schedule.part_step;
  // If the blocks would read the same rows many times, it is quicker to keep the scan on the host and stream
  // it.
  constexpr Index kMostReadings = 4;
  if (local({first, first + each}).rows.size() * rest.size() > kMostReadings * whole_.rows.size() * each &&
      cost_model_.array_bytes(local(even_share(rest, schedule.process_grid.slabs, 0))) <=
          cost_model_.machine().host_memory)
    return rest;
  return {first, first + each * schedule.process_grid.slabs};
}

Plan Planner::plan(Range slices, Index ranks) const {
  std::optional<Plan> best;
  std::vector<Index> counts = group_counts(ranks);
  // block_from() sized the blocks for the first count.
  if (slices.size() < whole_.grid.nz) counts.resize(1);
  for (const Index groups : counts) keep_better(best, resident(slices, {ranks / groups, groups}));
  if (best) return *best;
  // Process grids that stream far more bytes than others are tried only if those others do not fit.
  const auto bytes = [&](Index groups) { return mean_array_bytes(slices, {ranks / groups, groups}); };
  std::ranges::stable_sort(counts, {}, bytes);
  const Index least = bytes(counts.front());
  for (const Index groups : counts) {
    if (best && bytes(groups) > 2 * least) continue;
    std::optional<Plan> tried = streamed(slices, {ranks / groups, groups});
    // Scratch files are the last resort, since the user may not have given a folder for them.
    if (tried && best && tried->layout.storage.place != best->layout.storage.place) {
      if (tried->layout.storage.place == Place::host) best = std::move(tried);
    } else {
      keep_better(best, std::move(tried));
    }
  }
  if (best) return *best;
  throw InputError(
      "{} of memory a rank is too little even to stream this job, whose slices take {} each. Allow more with "
      "<<memory>>, or make the grid smaller with <<size>> or <<voxel-size>>",
      format_bytes(cost_model_.machine().memory), format_bytes(bytes_of<float>(cost_model_.slice_size())));
}

std::optional<Index> Planner::fewest_ranks() const {
  const Range all{0, whole_.grid.nz};
  const Index memory = cost_model_.machine().memory;
  if (resident(all, {1, 1})) return 1;
  Index fewest = kMostRanksTried + 1;
  const Index least_slabs = divide_up(bytes_of<float>(whole_.volume_extent().size()), memory);
  for (Index groups = 1; groups * least_slabs < fewest; groups += divide_up(groups, 8)) {
    // Filling one slab after another by the estimate gives nearly the right count, and exact plans near that
    // count then decide.
    const Schedule schedule = first_schedule({2, groups});
    Index slabs = 0;
    for (Range rest = all; !rest.empty() && slabs * groups < fewest; ++slabs) {
      const Index count = slices_that_fit(cost_model_, schedule, rest, memory);
      rest.first += count;
      if (count == 0) slabs = fewest;
    }
    if (slabs * groups > kMostRanksTried) continue;
    const Index margin = slabs / 16 + 1;
    for (auto tried = greater<Index>(1, slabs - margin);
         tried <= slabs + 2 * margin && tried * groups < fewest; tried += divide_up(margin, 4)) {
      if (resident(all, {tried, groups})) fewest = tried * groups;
    }
  }
  return fewest <= kMostRanksTried ? std::optional(fewest) : std::nullopt;
}

}  // namespace strata::internal
