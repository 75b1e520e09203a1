#include "align/view_pyramid.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/frames.hpp"

namespace strata::internal {
namespace {

/// The coarsest level has from this many pixels a side to twice as many.
constexpr Index kSmallestSide = 20;

/// The finest level has up to about 256^3 voxels. Shifts are found to about a hundredth of its pixels, and a
/// finer one would take eight times as long. Only a small scan needs its full resolution.
Index finest_factor(Detector detector) {
  constexpr double kMostSide = 256;
  constexpr Index kWidest = 1024;
  constexpr Index kNarrowestBinned = 80;
  const Index side = greater(detector.columns, detector.rows);
  const double mean_side =
      std::cbrt(std::pow(side, 2) * static_cast<double>(lesser(detector.columns, detector.rows)));
  return std::max({static_cast<Index>(std::ceil(mean_side / kMostSide)), divide_up(side, kWidest),
                   Index{side < kNarrowestBinned ? 1 : 2}});
}

/// The least factor, from `factor` on, at which a fit of the views `own` has room.
Index factor_that_fits(const GeometrySearch& search, Range own, Index factor) {
  const TrialGeometry& geometry = search.stated;
  const Unknowns unknowns = search.unknowns_with(search.constants_for(geometry));
  for (;; factor += divide_up(factor, 4)) {
    const CoarseViews views{indices_of(own), geometry.detector(), factor};
    // The margin is for the coarser levels, and for a frame that grows as the detector turns.
    const Index bytes = 2 * JointFit::bytes_needed(geometry, views, kAnyObject, unknowns);
    if (bytes <= search.memory_bytes) return factor;
    if (views.side() < 2 * kSmallestSide) {
      throw InputError(
          "finding the geometry takes {} on a rank, and {} is free. Raise <<memory>>, or use more ranks",
          format_bytes(bytes), format_bytes(search.memory_bytes));
    }
  }
}

}  // namespace

ViewPyramid::ViewPyramid(const FitContext& context, const LoadViews& load, const GeometrySearch& search)
    : context_(context), views_(search.stated.view_count()) {
  const Communicator& ranks = context.ranks;
  const Detector detector = search.stated.detector();
  const Range own = even_share({0, views_}, ranks.size(), ranks.rank());
  Index factor = finest_factor(detector);
  ranks.collective_try([&] { factor = factor_that_fits(search, own, factor); });
  factor = ranks.max(factor);
  is_short_of_memory_ = factor > finest_factor(detector);
  // Each piece reads the flats and darks again, so a GPU takes large ones.
  const Index piece_bytes =
      lesser(search.memory_bytes / 4, Index{1} << (context.backend.computes_on_host() ? 27 : 30));
  ranks.collective_try([&] {
    levels_.push_back(load_coarse_views(context.backend, load, own, detector, factor, piece_bytes));
    while (levels_.front().side() >= 2 * kSmallestSide)
      levels_.push_front(halved(context.backend, levels_.front()));
  });
}

const CoarseViews& ViewPyramid::level_within(Index side) const {
  const CoarseViews* chosen = &levels_.front();
  for (const CoarseViews& level : levels_) chosen = level.side() <= side ? &level : chosen;
  return *chosen;
}

SmallViews ViewPyramid::gathered(const CoarseViews& level) const {
  const Extent extent{views_, level.extent().rows, level.extent().columns};
  SmallViews small{level.measured, level.factor, extent, {}};
  context_.ranks.collective_try([&] {
    small.values.resize(extent.size());
    if (level.numbers.empty()) return;
    context_.backend.copy(&small.values[level.numbers.front() * extent.plane_size()], level.images.data(),
                          level.images.size());
    context_.backend.synchronize();
  });
  context_.ranks.sum_in_place(small.values);
  return small;
}

}  // namespace strata::internal
