#include "preprocess/stripe_filter.hpp"

#include <bit>

namespace strata::internal {
namespace {

Extent table_for(Extent sinograms) {
  constexpr Index kQuantiles = 24;
  return {lesser(kQuantiles, sinograms.planes), sinograms.rows, sinograms.columns};
}

Extent sorted_part(const RingFilter& settings, Extent most) {
  return settings.large || settings.sorting ? most : Extent{};
}

Extent profile_for(Extent sinograms) { return {1, sinograms.rows, sinograms.columns}; }

// The widths in columns of the median filters. A median removes stripes of up to half its width.
Index narrow_width(Index columns) { return clamped<Index>(columns / 32, 3, 21) | 1; }
Index wide_width(Index columns) { return clamped<Index>(columns / 8, 9, 129) | 1; }

}  // namespace

Index StripeFilter::workspace_bytes(const RingFilter& settings, Extent most) {
  const Extent sorted = sorted_part(settings, most);
  return bytes_of<float>(sorted.size() + 4 * table_for(sorted).size() + 2 * most.plane_size()) +
         (settings.fitted ? StripeFit::workspace_bytes(most) : 0);
}

StripeFilter::StripeFilter(Backend& backend, RingFilter settings, Extent most)
    : backend_(backend),
      settings_(settings),
      sorted_(backend, sorted_part(settings, most).size()),
      quantiles_(backend, table_for(sorted_part(settings, most)).size()),
      moved_(backend, quantiles_.size()),
      moves_(backend, quantiles_.size()),
      jumps_(backend, quantiles_.size()),
      profile_(backend, most.plane_size()),
      dead_(backend, most.plane_size()) {
  if (settings.fitted) fit_.emplace(backend, most);
}

void StripeFilter::apply(Sinograms sinograms, AxisLine axis) {
  if (settings_.large || settings_.fitted) fill_dead_columns(sinograms);
  if (settings_.large || settings_.sorting) match_quantiles(sinograms, axis);
  if (fit_) fit_->apply(sinograms, axis);
}

void StripeFilter::match_quantiles(Sinograms sinograms, AxisLine axis) {
  const Extent extent = sinograms.extent;
  const Extent table = table_for(extent);
  const QuantileTable quantiles{quantiles_.data(), table};
  const AddWeighted add_moves{moved_.data(), moves_.data(), {}};
  const auto find_jumps = [&](bool for_large) {
    backend_.run(FindJumps{{moved_.data(), table}, jumps_.data()}, table);
    backend_.run(FindSharedJumps{{jumps_.data(), table}, for_large, axis, profile_.data()},
                 profile_for(extent));
  };
  sort(sinograms);
  backend_.run(AverageViews{{sorted_.data(), extent, extent.columns}, table.planes, quantiles_.data()},
               table);
  backend_.copy(moved_.data(), quantiles_.data(), table.size());
  if (settings_.large) {
    // Narrow stripes are left to the fit. Their edges could be paired wrongly here, which makes broad rings.
    if (settings_.fitted) {
      constexpr Index kNarrow = 7;
      backend_.run(MoveToMedian{quantiles, kNarrow, moves_.data()}, table);
      backend_.run(add_moves, table);
    }
    find_jumps(true);
    if (settings_.fitted) backend_.copy(moved_.data(), quantiles_.data(), table.size());
    backend_.run(SumJumps{quantiles, profile_.data(), jumps_.data()}, {table.planes, table.rows, 1});
    backend_.run(MoveToMedian{{jumps_.data(), table}, wide_width(extent.columns), moves_.data()}, table);
    backend_.run(add_moves, table);
  }
  if (settings_.sorting) {
    const Index width = settings_.width.value_or(narrow_width(extent.columns));
    find_jumps(false);
    backend_.run(MoveToMedian{{moved_.data(), table}, width, moves_.data()}, table);
    backend_.run(LimitMoves{moves_.data(), table, profile_.data(), width / 2}, profile_for(extent));
    backend_.run(add_moves, table);
  }
  backend_.run(MapQuantiles{sinograms, quantiles, moved_.data()}, extent);
}

void StripeFilter::fill_dead_columns(Sinograms sinograms) {
  const Extent extent = sinograms.extent;
  backend_.run(ColumnVariation{sinograms, profile_.data(), dead_.data()}, profile_for(extent));
  backend_.run(MarkDeadColumns{profile_.data(), extent.columns, wide_width(extent.columns), dead_.data()},
               profile_for(extent));
  backend_.run(FillMarkedColumns{sinograms, dead_.data()}, extent);
}

/// Copies the sinograms to sorted_, and sorts each column along the views with a bitonic sort.
void StripeFilter::sort(Sinograms sinograms) {
  const Extent extent = sinograms.extent;
  const Index line = bytes_of<float>(extent.columns);
  backend_.copy_runs(sorted_.data(), sinograms.first,
                     {extent.planes * extent.rows, line, line, bytes_of<float>(sinograms.pitch)});
  const auto pairs = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(extent.planes)) / 2);
  for (Index run = 1; run < extent.planes; run *= 2) {
    for (Index bit = run; bit > 0; bit /= 2)
      backend_.run(OrderPlanes{sorted_.data(), extent, bit, bit == run ? 2 * run - 1 : bit},
                   {pairs, extent.rows, extent.columns});
  }
}

}  // namespace strata::internal
