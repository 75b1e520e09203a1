#include "planning/planner.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "planning/slab_cuts.hpp"
#include "planning/stream_shape.hpp"

namespace strata {
namespace {

/// Lower is better. Half the memory is worth a tenth more time, and a few milliseconds.
double score(const Plan& plan) {
  constexpr double kUnnoticedSeconds = 0.05;
  const Index bytes = plan.most(&RankCost::memory_bytes) + plan.most(&RankCost::streamed_bytes);
  return (plan.iteration_seconds() + kUnnoticedSeconds) * std::pow(static_cast<double>(bytes), 0.15);
}

void keep_better(std::optional<Plan>& best, std::optional<Plan> tried) {
  if (tried && (!best || score(*tried) < score(*best))) best = std::move(tried);
}

/// Rounds keep the two buffers near a twelfth of the largest share of the scan.
Index views_per_round(Extent largest) {
  const Index floats = clamped(largest.size() / 16, Index{1} << 14, Index{1} << 26);
  return greater<Index>(1, floats / greater<Index>(largest.plane_size(), 1));
}

/// A part as large as any rank's in each respect, placed where the shadow is tallest.
Holding largest_holding(const Plan& plan) {
  Holding largest = plan.ranks.front();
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

Planner::Planner(const Subproblem& whole, const Needs& needs, ProjectorKind kind, const Machine& machine,
                 Wishes wishes)
    : whole_(whole),
      separates_(separates_in_z(whole)),
      wishes_(std::move(wishes)),
      model_(whole, needs, std::move(kind), machine),
      decomposition_(whole.geometry, whole.grid, needs.subsets) {}

std::vector<Index> Planner::group_counts(Index ranks) const {
  if (const Index slabs = count_of(wishes_.cuts) - 1; slabs > 0) {
    if (ranks != slabs * wishes_.view_groups.value_or(ranks / slabs)) {
      throw InputError(
          "--slabs makes {}, which with whole view groups do not make {}. Change it, or --view-groups",
          counted(slabs, "slab"), counted(ranks, "rank"));
    }
    return {ranks / slabs};
  }
  if (wishes_.view_groups) {
    if (*wishes_.view_groups < 1 || ranks % *wishes_.view_groups != 0) {
      throw InputError(
          "--view-groups {} does not divide the number of ranks, {}. Give a divisor, or leave it out",
          *wishes_.view_groups, ranks);
    }
    return {*wishes_.view_groups};
  }
  // Far more slabs than slices, or groups than views, would leave most ranks idle.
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
  schedule.shares_rows = process_grid.slabs > 1 && !separates_ && model_.needs().projects_forward;
  schedule.batching.batches = schedule.shares_rows ? 2 : 1;
  schedule.round_views = divide_up(count_of(whole_.geometry.views), 16 * process_grid.view_groups);
  schedule.part_step = model_.kind().speed.steps.slices;
  return schedule;
}

Layout Planner::first_layout(Range slices, ProcessGrid process_grid, Index memory) const {
  Layout layout{first_schedule(process_grid), wishes_.cuts};
  for (Index& cut : layout.cuts) cut = clamped(cut, slices.first, slices.end);
  if (layout.cuts.empty())
    layout.cuts = wishes_.even_slabs ? even_cuts(slices, process_grid.slabs)
                                     : balanced_cuts(model_, layout, slices, memory);
  return layout;
}

/// From some of the even slabs. No choice of cuts changes it much, so it rules process grids out quickly.
Index Planner::mean_array_bytes(Range slices, ProcessGrid process_grid) const {
  const auto count = lesser<Index>(process_grid.slabs, 32);
  Index bytes = 0;
  for (Index i = 0; i < count; ++i) {
    const Range slab = even_share(slices, process_grid.slabs, (2 * i + 1) * process_grid.slabs / (2 * count));
    bytes += model_.array_bytes(model_.estimate(first_schedule(process_grid), slab));
  }
  return bytes / count;
}

Plan Planner::holdings_of(Layout layout) const {
  const ProcessGrid grid = layout.process_grid;
  Plan plan{std::move(layout), std::vector<RankPlan>(grid.slabs * grid.view_groups)};
  plan.layout.shares_rows = false;
  for (Index group = 0; group < grid.view_groups; ++group) {
    const std::vector<Share> shares = decomposition_.shares(
        decomposition_.view_group(grid.view_groups, group, {1, true}), plan.layout.cuts);
    const auto sizes =
        model_.needs().projects_forward ? exchange_sizes(shares) : std::vector<ExchangeSize>(grid.slabs);
    for (Index slab = 0; slab < grid.slabs; ++slab) {
      plan.ranks[slab * grid.view_groups + group] = {
          {shares[slab].slab, shares[slab].rows, shares[slab].view_count(), sizes[slab]}, {}};
      plan.layout.shares_rows = plan.layout.shares_rows || sizes[slab].all.sent() > 0;
    }
  }
  return plan;
}

void Planner::price(Plan& plan) const {
  for (RankPlan& rank : plan.ranks) static_cast<RankCost&>(rank) = model_.cost(plan.layout, rank);
}

std::optional<Plan> Planner::resident(Range slices, ProcessGrid process_grid) const {
  const Index memory = model_.machine().memory;
  if (mean_array_bytes(slices, process_grid) / 11 * 10 > memory) return std::nullopt;
  Plan plan = holdings_of(first_layout(slices, process_grid, memory));
  const Holding largest = largest_holding(plan);
  plan.layout.round_views = views_per_round(model_.scan_extent(largest));
  // More stages and parts hide more of the exchanges, but each stages its input again.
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
  const Machine& machine = model_.machine();
  Plan plan = holdings_of(first_layout(slices, process_grid, std::numeric_limits<Index>::max()));
  plan.layout.batching.batches = 1;
  plan.layout.store.place = Place::host;
  for (const RankPlan& rank : plan.ranks) {
    if (model_.array_bytes(rank) > machine.host_memory) plan.layout.store.place = Place::scratch;
  }
  // A smaller part's tiles are rounded less, and so may need a little more than the largest part's.
  const Schedule unshaped = plan.layout;
  const Holding largest = largest_holding(plan);
  for (Index memory = machine.memory;
       const auto shaped = with_stream_shape(model_, unshaped, largest, memory);
       memory -= divide_up(memory, 20)) {
    static_cast<Schedule&>(plan.layout) = *shaped;
    price(plan);
    if (plan.most(&RankCost::memory_bytes) <= machine.memory) return plan;
  }
  return std::nullopt;
}

Range Planner::block_from(Index first, Index ranks) const {
  const Range rest{first, whole_.grid.nz};
  const Needs& needs = model_.needs();
  if (!(separates_ || !needs.projects_forward) || !needs.separates || !wishes_.cuts.empty()) return rest;
  const Index groups = group_counts(ranks).front();
  const Schedule schedule = first_schedule({ranks / groups, groups});
  const Index views = lesser(count_of(whole_.geometry.views), needs.subsets * model_.group_views(groups));
  const auto holding = [&](Range slab) {
    constexpr Index kSampledShadowError = 2;
    const Index rows =
        separates_ ? slab.size() : model_.workload().sight(slab).rows.size() + kSampledShadowError;
    return Holding{slab, {0, lesser(rows, whole_.rows.size())}, views, {}};
  };
  // Slices beyond the detector each have their own weights, and shadows are tallest far from the orbit's
  // plane.
  const auto fits = [&](Index count) {
    const Index last = lesser(rest.end, first + count * schedule.process_grid.slabs) - count;
    return std::ranges::all_of(
        std::array{first, (first + last) / 2, separates_ ? rest.end - count : last}, [&](Index at) {
          return model_.memory_bytes(schedule, holding({at, at + count})) <= model_.machine().memory;
        });
  };
  Index each = last_that_holds(0, rest.size(), fits);
  if (each == 0 || each * schedule.process_grid.slabs >= rest.size()) return rest;
  if (each > schedule.part_step) each = each / schedule.part_step * schedule.part_step;
  // Where blocks would read the same rows again and again, it is quicker to keep them on the host.
  constexpr Index kMostReadings = 4;
  if (holding({first, first + each}).rows.size() * rest.size() > kMostReadings * whole_.rows.size() * each &&
      model_.array_bytes(holding(even_share(rest, schedule.process_grid.slabs, 0))) <=
          model_.machine().host_memory)
    return rest;
  return {first, first + each * schedule.process_grid.slabs};
}

Plan Planner::plan(Range slices, Index ranks) const {
  std::optional<Plan> best;
  std::vector<Index> counts = group_counts(ranks);
  if (slices.size() < whole_.grid.nz) counts.resize(1);  // blocks were sized for these
  for (const Index groups : counts) keep_better(best, resident(slices, {ranks / groups, groups}));
  if (best) return *best;
  // Process grids with far more to stream than others are tried only if those do not fit.
  const auto bytes = [&](Index groups) { return mean_array_bytes(slices, {ranks / groups, groups}); };
  std::ranges::stable_sort(counts, {}, bytes);
  const Index least = bytes(counts.front());
  for (const Index groups : counts) {
    if (best && bytes(groups) > 2 * least) continue;
    std::optional<Plan> tried = streamed(slices, {ranks / groups, groups});
    // Scratch files are for when nothing else fits, since they may not have been offered.
    if (tried && best && tried->layout.store.place != best->layout.store.place) {
      if (tried->layout.store.place == Place::host) best = std::move(tried);
    } else {
      keep_better(best, std::move(tried));
    }
  }
  if (best) return *best;
  throw InputError(
      "{} of memory a rank is too little even to stream this job, whose slices take {} each. Allow more with "
      "--memory, or make the grid smaller with --size or --voxel-size",
      format_bytes(model_.machine().memory), format_bytes(bytes_of<float>(model_.slice_size())));
}

std::optional<Index> Planner::fewest_ranks() const {
  const Range all{0, whole_.grid.nz};
  const Index memory = model_.machine().memory;
  if (resident(all, {1, 1})) return 1;
  Index fewest = kMostRanksTried + 1;
  const Index least_slabs = divide_up(bytes_of<float>(whole_.volume_extent().size()), memory);
  for (Index groups = 1; groups * least_slabs < fewest; groups += divide_up(groups, 8)) {
    // Filling slab after slab by the estimate comes close; the exact plan then settles it.
    const Schedule schedule = first_schedule({2, groups});
    Index slabs = 0;
    for (Range rest = all; !rest.empty() && slabs * groups < fewest; ++slabs) {
      const Index count = slices_that_fit(model_, schedule, rest, memory);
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

}  // namespace strata
