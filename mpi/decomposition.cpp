#include "mpi/decomposition.hpp"

#include "core/error.hpp"
#include "geometry/shadow.hpp"

namespace strata {
namespace {

/// A group takes the same stretch of each quarter of the scan: neighbouring views stay together for the
/// kernels, and each group meets all of a helix and both driving axes.
std::vector<Range> views_of_group(Index views, Index groups, Index group) {
  constexpr Index kQuarters = 4;
  std::vector<Range> ranges(kQuarters);
  for (Index quarter = 0; quarter < kQuarters; ++quarter)
    ranges[quarter] = even_share({0, views}, kQuarters * groups, quarter * groups + group);
  return ranges;
}

}  // namespace

Index Share::view_count() const {
  Index count = 0;
  for (const Range& range : views) count += range.size();
  return count;
}

std::vector<Index> Share::view_list() const {
  std::vector<Index> list;
  for (const Range& range : views) {
    for (Index view = range.first; view < range.end; ++view) list.push_back(view);
  }
  return list;
}

Decomposition::Decomposition(const ScanGeometry& geometry, const Grid& grid, Index ranks,
                             std::optional<Index> view_groups)
    : geometry_(geometry), grid_(grid), maps_(pixel_maps(geometry, grid)), process_grid_{ranks, 1} {
  if (view_groups) {
    if (*view_groups < 1 || ranks % *view_groups != 0) {
      throw InputError(
          "--view-groups {} does not divide the number of ranks, {}. Give a divisor, or leave it out",
          *view_groups, ranks);
    }
    process_grid_ = {ranks / *view_groups, *view_groups};
    return;
  }
  // View groups add an allreduce of the slab, so they must save a good deal to be chosen.
  constexpr double kWorthwhile = 0.8;
  double least = fullest_rank(process_grid_);
  for (Index groups = 2; groups <= ranks; ++groups) {
    if (ranks % groups != 0) continue;
    const ProcessGrid candidate{ranks / groups, groups};
    if (const double held = fullest_rank(candidate); held < kWorthwhile * least) {
      least = held;
      process_grid_ = candidate;
    }
  }
}

Share Decomposition::share(ProcessGrid process_grid, Index slab, Index group) const {
  Share share{even_share({0, grid_.nz}, process_grid.slabs, slab), {}, {}};
  for (const Range& range : views_of_group(count_of(maps_), process_grid.view_groups, group)) {
    for (Index view = range.first; view < range.end; ++view) {
      const Range rows = shadow_rows(maps_[view], geometry_.detector, grid_, share.slab);
      if (rows.empty()) continue;
      share.rows = hull(share.rows, rows);
      if (share.views.empty() || share.views.back().end != view) share.views.push_back({view, view});
      share.views.back().end = view + 1;
    }
  }
  return share;
}

/// In floats: a solver keeps one volume and two scans. Groups are alike, so the last stands for all.
double Decomposition::fullest_rank(ProcessGrid process_grid) const {
  Index most = 0;
  for (Index slab = 0; slab < process_grid.slabs; ++slab) {
    const Share held = share(process_grid, slab, process_grid.view_groups - 1);
    most = greater(most, held.slab.size() * grid_.ny * grid_.nx +
                             2 * held.view_count() * held.rows.size() * geometry_.detector.columns);
  }
  return static_cast<double>(most);
}

Subproblem Decomposition::subproblem(const Share& share) const {
  Subproblem part{grid_, share.slab, {geometry_.beam, geometry_.detector, {}}, share.rows};
  for (const Index view : share.view_list()) part.geometry.views.push_back(geometry_.views[view]);
  return part;
}

}  // namespace strata
