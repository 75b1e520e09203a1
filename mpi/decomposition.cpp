#include "mpi/decomposition.hpp"

#include <algorithm>
#include <tuple>

#include "geometry/shadow.hpp"
#include "geometry/subsets.hpp"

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

AdjacentSlabs adjacent_slabs(const std::vector<Index>& cuts, Index slab) {
  const auto holder = [&](Index slice) -> std::optional<int> {
    if (slice < cuts.front() || slice >= cuts.back()) return std::nullopt;
    return static_cast<int>(std::ranges::upper_bound(cuts, slice) - cuts.begin() - 1);
  };
  return {holder(cuts[slab] - 1), holder(cuts[slab + 1])};
}

std::vector<Index> Share::view_list() const {
  std::vector<Index> list;
  for (const Range& range : views) {
    for (Index view = range.first; view < range.end; ++view) list.push_back(view);
  }
  return list;
}

Index Share::position_of(Index place) const {
  Index position = 0;
  for (const Range& range : places) position += intersection(range, {0, place}).size();
  return position;
}

Decomposition::Decomposition(const ScanGeometry& geometry, const Grid& grid, Index subsets,
                             const ScanGeometry* grouping)
    : geometry_(geometry), grid_(grid), maps_(pixel_maps(geometry, grid)) {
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
  ViewGroup result;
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

std::vector<Share> Decomposition::shares(const ViewGroup& group, const std::vector<Index>& cuts) const {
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
  }
  return shares;
}

Subproblem Decomposition::subproblem(const Share& share) const {
  Subproblem part{grid_, share.slab, {geometry_.beam, geometry_.detector, {}}, share.rows};
  for (const Index view : share.view_list()) part.geometry.views.push_back(geometry_.views[view]);
  return part;
}

}  // namespace strata::internal
