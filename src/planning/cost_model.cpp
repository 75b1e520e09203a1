#include "planning/cost_model.hpp"

#include <numeric>

#include "geometry/subsets.hpp"
#include "mpi/row_exchange.hpp"
#include "operators/streamed_operator.hpp"

namespace strata::internal {
namespace {

// The cost of each step besides the projection kernels, as the number of passes over its array that would
// take as long at the memory's bandwidth. Staging is a projector's copy of its input into its own layout.
constexpr double kStagingVolume = 4;
constexpr double kStagingScan = 2.5;
constexpr double kClearingScan = 1;
constexpr double kFinishingScan = 12;
constexpr double kPackingLines = 4.5;

/// Work on the exchange's thread shares the device with the projector, and is slower by this factor.
constexpr double kWorkerSlowdown = 2.5;

constexpr double kSecondsPerMessage = 1e-4;
constexpr double kSecondsPerTile = 1e-4;

double real(Index value) { return static_cast<double>(value); }
double real_bytes(Index floats) { return real(bytes_of<float>(floats)); }

double rounding(Index count, Index step) {
  return real(divide_up(count, step) * step) / real(greater<Index>(count, 1));
}

}  // namespace

CostModel::CostModel(const Subproblem& whole, const Requirements& requirements, ProjectorKind kind,
                     const Machine& machine)
    : grid_(whole.grid),
      scan_(whole.scan_extent()),
      z_drives_(!whole.views_driven_by(2).empty()),
      requirements_(requirements),
      kind_(std::move(kind)),
      machine_(machine),
      coverage_(coverage_of(whole, kind_.model)),
      workload_(whole.geometry, whole.grid) {
  for (const auto& subset : ordered_subsets(kind_.grouping_of(whole), requirements.subsets))
    largest_subset_ = greater(largest_subset_, count_of(subset));
}

LocalExtent CostModel::estimate(const Schedule& schedule, Range slab) const {
  const Workload::Visibility visibility = workload_.visibility(slab);
  const Index views = std::llround(
      std::ceil(visibility.share_of_views * real(scan_.planes) / real(schedule.process_grid.view_groups)));
  const Index shared = schedule.shares_rows ? visibility.rows.size() * 2 / 3 : 0;
  return {slab, visibility.rows, views, {{shared * views, shared * views}, {shared, shared}}};
}

Index CostModel::batch_views(const Schedule& schedule, const LocalExtent& local) const {
  return lesser(local.views, most_views_in_share(group_views(schedule.process_grid.view_groups),
                                                 schedule.batching.batches));
}

TileLimits CostModel::limits(const Schedule& schedule, const LocalExtent& local) const {
  const TileLimits::Size stage{local.slab.size(), batch_views(schedule, local), local.rows.size()};
  TileLimits limits =
      schedule.storage.streams()
          ? stream_limits(schedule.stream, grid_, stage.slices, scan_extent(local), stage.views)
          : TileLimits{grid_, scan_.columns, false, local.views, stage, stage};
  limits.z_drives = z_drives_;
  return limits;
}

Index CostModel::array_bytes(const LocalExtent& local) const {
  const Index slices = requirements_.volumes * local.slab.size() + requirements_.halos +
                       requirements_.weights * coverage_.weight_slices(local.slab);
  return bytes_of<float>(slices * slice_size() + requirements_.scans * scan_extent(local).size());
}

Index CostModel::memory_bytes(const Schedule& schedule, const LocalExtent& local) const {
  const bool streams = schedule.storage.streams();
  const TileLimits tiles = limits(schedule, local);
  const auto buffers =
      RowExchange::buffers_for(local.exchange, scan_extent(local), schedule.round_views, streams);
  constexpr Index kScalars = 64;  // bytes for running totals and scale factors
  return (streams ? StreamedOperator::workspace_bytes(schedule.stream, tiles) : array_bytes(local)) +
         ArrayStorage::workspace_bytes(schedule.storage) +
         (local.views > 0 ? kind_.workspace_bytes(tiles) : 0) +
         (schedule.shares_rows ? RowExchange::workspace_bytes(local.exchange, buffers) : 0) +
         local.views * (requirements_.bytes_per_view + local.rows.size()) + requirements_.workspace_bytes +
         kScalars;
}

RankCost CostModel::cost(const Schedule& schedule, const LocalExtent& local) const {
  const ProcessGrid grid = schedule.process_grid;
  const Index row_floats = local.exchange.all.sent() * scan_.columns;
  const Index merge_floats =
      floats_sent_to_sum(requirements_.subsets * local.slab.size() * slice_size(), grid.view_groups);
  const Index faces =
      local.slab.empty() ? 0 : (local.slab.first > 0 ? 1 : 0) + (local.slab.end < grid_.nz ? 1 : 0);
  const Index halo_floats = faces * requirements_.halo_exchanges * slice_size();
  const TileLimits tiles = limits(schedule, local);
  Times times = projection_times(schedule, local, tiles);
  if (schedule.storage.streams()) times = streaming_times(schedule, local, tiles, times);
  if (!requirements_.projects_forward) times.forward = 0;
  times.back += real(requirements_.volume_passes) * real_bytes(local.slab.size() * slice_size()) /
                (schedule.storage.streams() ? streaming_bandwidth(schedule) : machine_.bandwidths.memory);

  // Once a job spans several nodes, all rows are assumed to cross between nodes. An allreduce that crosses
  // uses the links of all its ranks on a node.
  const Bandwidths& bandwidths = machine_.bandwidths;
  const bool one_node = grid.slabs * grid.view_groups <= machine_.ranks_per_node;
  const double merge_bandwidth =
      one_node || machine_.ranks_per_node % grid.view_groups == 0
          ? bandwidths.within_node
          : lesser(bandwidths.within_node,
                   bandwidths.between_nodes * real(std::gcd(grid.view_groups, machine_.ranks_per_node)));
  const double row_link_seconds =
      row_floats == 0
          ? 0
          : real_bytes(row_floats) / (one_node ? bandwidths.within_node : bandwidths.between_nodes) +
                2 * kSecondsPerMessage * real(divide_up(local.views, schedule.round_views));
  times.rows += row_link_seconds;
  if (merge_floats > 0)
    times.merge =
        real_bytes(merge_floats) / merge_bandwidth + 2 * kSecondsPerMessage * real(schedule.merge_parts);
  return {memory_bytes(schedule, local), schedule.storage.streams() ? array_bytes(local) : 0,
          bytes_of<float>(row_floats + merge_floats + halo_floats), times, row_link_seconds};
}

Times CostModel::projection_times(const Schedule& schedule, const LocalExtent& local,
                                  const TileLimits& tiles) const {
  if (local.views == 0 || tiles.forward.slices == 0) return {};
  const KernelSpeed& speed = kind_.speed;
  const Workload::Samples samples = workload_.samples(local.slab);
  const double groups = real(schedule.process_grid.view_groups);
  const double stages = real(schedule.stage_count());
  const double volume = real_bytes(local.slab.size() * slice_size());
  const double scan = real_bytes(scan_extent(local).size());
  const double owned = scan - real_bytes(local.exchange.all.theirs * scan_.columns);
  const double finishing_bytes =
      kFinishingScan * owned + kPackingLines * real_bytes(local.exchange.all.sent() * scan_.columns);
  const double forward_bytes =
      stages * real(requirements_.subsets) * kStagingVolume * volume + kClearingScan * scan + finishing_bytes;
  const double back_bytes = kStagingScan * scan * (1 + real(schedule.merge_parts - 1) / stages);
  // Some kernels take a time for each voxel of each tile, and for each pixel.
  const auto fixed_seconds = [&](const TileLimits::Size& tile) {
    return speed.seconds_per_voxel * real(divide_up(local.views, greater<Index>(tile.views, 1)) *
                                          local.slab.size() * slice_size()) +
           speed.seconds_per_pixel * real(scan_extent(local).size());
  };
  return {(samples.forward / groups / speed.forward + fixed_seconds(tiles.forward)) *
                  (1 + speed.idle_slices / real(tiles.forward.slices)) *
                  rounding(tiles.forward.rows, speed.steps.rows) +
              forward_bytes / machine_.bandwidths.memory,
          (samples.back / groups / speed.back + fixed_seconds(tiles.back)) *
                  rounding(tiles.back.slices, speed.steps.slices) +
              back_bytes / machine_.bandwidths.memory,
          schedule.shares_rows ? kWorkerSlowdown * finishing_bytes / machine_.bandwidths.memory : 0};
}

Times CostModel::streaming_times(const Schedule& schedule, const LocalExtent& local, const TileLimits& tiles,
                                 Times times) const {
  if (local.views == 0) return times;
  // At several heights in the slab, estimate how often a slice is loaded, and how much of the scan is loaded
  // for it.
  constexpr Index kHeights = 8;
  const double group_views = real(scan_.planes) / real(schedule.process_grid.view_groups);
  double slices_loaded = 0;
  double lines_loaded = 0;
  double row_cuts = 0;  // how often the rows that a back sweep needs are cut into further tiles, on average
  for (Index height = 0; height < kHeights; ++height) {
    const Range slices = even_share(local.slab, kHeights, height);
    if (slices.empty()) continue;
    const Index z = slices.first + slices.size() / 2;
    const auto views_loaded = [&](const Workload::Visibility& visibility, Index at_a_time) {
      return schedule.batching.as_taken
                 ? lesser(real(local.views), visibility.share_of_views * group_views + real(at_a_time))
                 : real(local.views);
    };
    const Workload::Visibility thin = workload_.visibility({z, z + 1});
    const double bands = lesser(real(thin.rows.size()) / real(tiles.forward.rows) + 1,
                                real(divide_up(local.rows.size(), tiles.forward.rows)));
    slices_loaded += real(slices.size()) * bands *
                     std::ceil(views_loaded(thin, tiles.forward.views) / real(tiles.forward.views));
    const Index first =
        clamped(z - tiles.back.slices / 2, local.slab.first, local.slab.end - tiles.back.slices);
    const Workload::Visibility thick = workload_.visibility({first, first + tiles.back.slices});
    row_cuts += real(slices.size()) / real(local.slab.size()) *
                real(greater<Index>(divide_up(thick.rows.size(), tiles.back.rows) - 1, 0));
    lines_loaded += real(slices.size()) / real(tiles.back.slices) * real(thick.rows.size()) *
                    views_loaded(thick, tiles.back.views);
  }
  const Bandwidths& bandwidths = machine_.bandwidths;
  const double link = streaming_bandwidth(schedule);
  constexpr double kBothWays = 1.4;  // an output is copied out while its operand is copied in
  const auto pass = [&](Index outputs, double projecting, double input_bytes, double staging,
                        Index tile_floats, double output_bytes) {
    projecting += input_bytes * (staging / bandwidths.memory + kSecondsPerTile / real_bytes(tile_floats));
    // The link is the limit far from the orbit's plane, and the kernel is the limit near it, so the two do
    // not overlap fully. The 4-norm of their times lies between their maximum and their sum.
    const auto overlapped_with_projecting = [&](double seconds) {
      return std::pow(std::pow(projecting, 4) + std::pow(seconds, 4), 0.25);
    };
    const double putting_away = kBothWays * output_bytes / link;
    return outputs > 1 ? overlapped_with_projecting(input_bytes / link + putting_away)
                       : overlapped_with_projecting(input_bytes / link) + putting_away;
  };
  const double scan = real_bytes(scan_extent(local).size());
  const double volume = real_bytes(local.slab.size() * slice_size());
  const double updates = real(requirements_.subsets) * volume;
  // Each tile visits all voxels of its output, whichever rows they project onto.
  constexpr double kCostOfACut = 0.5;
  times.back = times.back * (1 + kCostOfACut * row_cuts) +
               real(divide_up(local.views, tiles.back.views)) * volume / bandwidths.memory;
  // An exchange between ranks copies its array in and out once more.
  return {pass(schedule.stream.forward.outputs, times.forward, slices_loaded * real_bytes(slice_size()),
               kStagingVolume, tiles.forward.slices * slice_size(), scan) +
              (schedule.shares_rows ? 2 * scan / link : 0),
          pass(schedule.stream.back.outputs, times.back, lines_loaded * real_bytes(scan_.columns),
               kStagingScan, tiles.back.views * tiles.back.rows * scan_.columns, updates) +
              (schedule.process_grid.view_groups > 1 ? 3 * updates / link : 0)};
}

}  // namespace strata::internal
