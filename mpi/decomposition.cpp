#include "mpi/decomposition.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <tuple>

#include "geometry/shadow.hpp"

namespace strata {
namespace {

/// A quarter turn is four sectors of a prime number of steps, so that regular angles fall on no edge of a
/// step.
constexpr Index kSectorSteps = 250'007;

/// In whole steps, so that views a quarter turn apart are equal despite rounding.
Index azimuth_within_quarter(Beam beam, const View& view) {
  constexpr Index kSteps = 4 * kSectorSteps;
  const Vec3 direction = central_direction(beam, view);
  const double quarters = std::atan2(direction.x, -direction.y) / (std::numbers::pi / 2) + 4;
  return std::llround(quarters * kSteps + 0.123) % kSteps;
}

/// Shares are cut between sets of four, where there are enough of them.
Index unit_of_views(Index views, Index parts) { return views >= 8 * parts ? 4 : 1; }

Range share_of_views(Index views, Index parts, Index part) {
  const Index unit = unit_of_views(views, parts);
  const Range units = even_share({0, divide_up(views, unit)}, parts, part);
  return {units.first * unit, lesser(units.end * unit, views)};
}

void append(std::vector<Range>& ranges, Index index) {
  if (ranges.empty() || ranges.back().end != index) ranges.push_back({index, index});
  ranges.back().end = index + 1;
}

}  // namespace

Index most_views_in_share(Index views, Index parts) {
  const Index unit = unit_of_views(views, parts);
  return lesser(views, divide_up(views, unit * parts) * unit);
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

Decomposition::Decomposition(const ScanGeometry& geometry, const Grid& grid)
    : geometry_(geometry), grid_(grid), maps_(pixel_maps(geometry, grid)), by_sector_(geometry.views.size()) {
  for (const View& view : geometry.views) azimuths_.push_back(azimuth_within_quarter(geometry.beam, view));
  std::iota(by_sector_.begin(), by_sector_.end(), 0);
  std::ranges::sort(by_sector_, {}, [&](Index view) {
    return std::tuple(azimuths_[view] % kSectorSteps, azimuths_[view], view);
  });
}

ViewGroup Decomposition::view_group(Index groups, Index group, Batching batching) const {
  const Range own = share_of_views(count_of(by_sector_), groups, group);
  ViewGroup result{{by_sector_.begin() + own.first, by_sector_.begin() + own.end}, {}};
  std::ranges::sort(result.views, {},
                    [&](Index view) { return std::pair(batching.as_taken ? 0 : azimuths_[view], view); });
  for (Index batch = 0; batch < batching.batches; ++batch) {
    const Range places = result.batches.emplace_back(share_of_views(own.size(), batching.batches, batch));
    std::sort(result.views.begin() + places.first, result.views.begin() + places.end);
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

}  // namespace strata
