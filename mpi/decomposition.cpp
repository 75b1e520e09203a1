#include "mpi/decomposition.hpp"

#include <algorithm>
#include <tuple>

#include "geometry/shadow.hpp"
#include "geometry/subsets.hpp"
#include "mpi/range_lists.hpp"

namespace strata::internal {
namespace {

/// If there are enough views, they are shared out in units of four, so that sets of views a quarter turn
/// apart stay together.
Index unit_of_views(Index views, Index parts) { return views >= 8 * parts ? 4 : 1; }

Range share_of_views(Index views, Index parts, Index part) {
  const Index unit = unit_of_views(views, parts);
  const Range units = even_share({0, divide_up(views, unit)}, parts, part);
  return {units.first * unit, lesser(units.end * unit, views)};
}

}  // namespace

Index most_views_in_share(Index views, Index parts) {
  const Index unit = unit_of_views(views, parts);
  return lesser(views, divide_up(views, unit * parts) * unit);
}

std::vector<Party> ProcessGrid::merge_parties(Index number, Range slab, Index rows, Index parts,
                                              Index step) const {
  std::vector<Party> parties;
  for (Index group = 0; group < view_groups; ++group) {
    parties.push_back({rank_at(number, group),
                       {{merged_slices(slab, group, parts, step)}, {0, rows}},
                       {{own_slices(slab, group)}, {0, rows}}});
  }
  return parties;
}

std::vector<Party> row_parties(std::span<const Share> shares, ProcessGrid grid, Index group) {
  std::vector<Party> parties;
  for (const Share& share : shares)
    parties.push_back({grid.rank_at(count_of(parties), group), share.lines(), share.own.lines()});
  return parties;
}

AdjacentRanks adjacent_ranks(ProcessGrid grid, const std::vector<Index>& cuts, Index rank) {
  const auto nearest_owner = [&](Index step) -> std::optional<int> {
    for (Index other = rank + step; other >= 0 && other < grid.slabs * grid.view_groups; other += step) {
      const Index slab = grid.slab_of(other);
      if (!grid.own_slices({cuts[slab], cuts[slab + 1]}, grid.group_of(other)).empty())
        return static_cast<int>(other);
    }
    return std::nullopt;
  };
  return {nearest_owner(-1), nearest_owner(1)};
}

std::vector<Index> Holding::view_list() const {
  std::vector<Index> list;
  for (const Range& range : views) {
    for (Index view = range.first; view < range.end; ++view) list.push_back(view);
  }
  return list;
}

Decomposition::Decomposition(const ScanGeometry& geometry, const Grid& grid, Index subsets,
                             const ScanGeometry* grouping)
    : geometry_(geometry),
      grid_(grid),
      maps_(pixel_maps(geometry, grid)),
      ownership_(maps_, geometry.detector, grid) {
  const ScanGeometry& grouped = grouping != nullptr ? *grouping : geometry;
  subsets_ = ordered_subsets(grouped, subsets);
  for (const View& view : grouped.views) azimuths_.push_back(azimuth_within_quarter(geometry.beam, view));
  for (std::vector<Index>& subset : subsets_) {
    std::ranges::sort(subset, {}, [&](Index view) {
      return std::tuple(azimuths_[view] % kSectorSteps, azimuths_[view], view);
    });
  }
}

ViewGroup Decomposition::view_group(Index groups, Index group, Batching batching) const {
  ViewGroup result{groups, group, {}, {}};
  std::vector<Index>& views = result.views;
  for (const std::vector<Index>& subset : subsets_) {
    const Range own = share_of_views(count_of(subset), groups, group);
    const Index first = count_of(views);
    views.insert(views.end(), subset.begin() + own.first, subset.begin() + own.end);
    std::ranges::sort(views.begin() + first, views.end(), {},
                      [&](Index view) { return std::pair(batching.as_taken ? 0 : azimuths_[view], view); });
    for (Index batch = 0; batch < batching.batches; ++batch) {
      const Range places =
          result.batches.emplace_back(share_of_views(own.size(), batching.batches, batch).shifted(first));
      std::sort(views.begin() + places.first, views.begin() + places.end);
    }
  }
  return result;
}

std::vector<Share> Decomposition::shares(const ViewGroup& group, const std::vector<Index>& cuts,
                                         bool share_rows) const {
  std::vector<Share> shares(cuts.size() - 1);
  for (std::size_t slab = 0; slab < shares.size(); ++slab) {
    Share& share = shares[slab];
    share.slab = {cuts[slab], cuts[slab + 1]};
    Index held = 0;
    for (const Range& batch : group.batches) {
      const Index first = held;
      for (Index place = batch.first; place < batch.end; ++place) {
        const Range rows = shadow_rows(maps_[group.views[place]], geometry_.detector, grid_, share.slab);
        if (rows.empty()) continue;
        share.rows = hull(share.rows, rows);
        append(share.views, group.views[place]);
        append(share.places, place);
        ++held;
      }
      share.batches.push_back({first, held});
    }
    share.own = {ProcessGrid{1, group.groups}.own_slices(share.slab, group.number), share.rows, share.views,
                 share.places};
  }
  if (share_rows) divide_lines(group, shares);
  return shares;
}

void Decomposition::divide_lines(const ViewGroup& group, std::vector<Share>& shares) const {
  LineSet seen;
  for (const Share& share : shares) seen = {united(seen.planes, share.places), hull(seen.rows, share.rows)};
  const bool by_views = ownership_.is_by_views();
  for (Share& share : shares) {
    Holding& own = share.own;
    own = {own.slab, by_views ? seen.rows : ownership_.rows_of(share.slab, seen.rows), {}, {}};
    if (own.rows.empty()) continue;
    for (const Range places : seen.planes) {
      for (Index place = places.first; place < places.end; ++place) {
        if (by_views && !ownership_.owns(share.slab, group.views[place])) continue;
        append(own.views, group.views[place]);
        append(own.places, place);
      }
    }
  }
}

Subproblem Decomposition::subproblem(const Holding& holding) const {
  Subproblem part{grid_, holding.slab, {geometry_.beam, geometry_.detector, {}}, holding.rows};
  for (const Index view : holding.view_list()) part.geometry.views.push_back(geometry_.views[view]);
  return part;
}

}  // namespace strata::internal
