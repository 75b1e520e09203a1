#include "calibrate/find_axis.hpp"

#include "calibrate/mirror_match.hpp"

namespace strata {
namespace {

constexpr double kLeastConfidence = 0.3;
constexpr Index kLeastRowsForRoll = 8;

double half_height(const MirrorPairs& pairs) { return middle(pairs.extent.rows) * pairs.row_step; }

/// How much nearer to a perfect match the peak is than its rival.
double confidence_in(const MirrorPeak& peak) {
  return peak.rival >= 1 ? 0 : clamped((peak.match - peak.rival) / (1 - peak.rival), 0., 1.);
}

/// Coarse to fine: all columns and a range of rolls first, and then only around the best.
class AxisFit {
 public:
  AxisFit(const MirrorPairs& pairs, std::optional<double> roll)
      : pairs_(pairs),
        width_(static_cast<double>(pairs.extent.columns)),
        known_roll_(radians(roll.value_or(0))),
        most_roll_(roll || pairs.extent.rows < kLeastRowsForRoll
                       ? 0
                       : lesser(radians(16), half_height(pairs) / width_)) {
    while (2 * static_cast<double>(finest_) < pairs.blur) finest_ *= 2;
  }

  /// At the middle row.
  FoundAxis run() {
    constexpr Index kSearchedColumns = 320;
    constexpr Index kFewestColumns = 32;
    Index bin = finest_;
    while (pairs_.extent.columns / bin > kSearchedColumns) bin *= 2;
    MirrorPeak peak = search(bin);
    // Noise may hide what shows at a coarser scale.
    while (confidence_in(peak) < 2 * kLeastConfidence &&
           pairs_.extent.columns / (2 * bin) >= kFewestColumns) {
      const MirrorPeak coarser = search(2 * bin);
      if (confidence_in(peak) >= kLeastConfidence && confidence_in(coarser) < confidence_in(peak)) break;
      peak = coarser;
      bin *= 2;
    }
    const double confidence = confidence_in(peak);
    if (confidence < kLeastConfidence)
      return {peak.line.column, 0, confidence, "opposite views do not match clearly"};

    std::optional<MirrorMatch> match(std::in_place, pairs_, bin);
    for (; bin > finest_; bin /= 2) {
      MirrorMatch finer(pairs_, bin / 2);
      const MirrorPeak sharper = refined(finer, peak.line, bin / 2, roll_step(bin / 2));
      constexpr double kLeastMatch = 0.25;
      if (sharper.match < kLeastMatch) break;
      peak = sharper;
      match.emplace(std::move(finer));
    }
    if (most_roll_ > 0) {
      constexpr double kLeastGain = 0.1;
      constexpr double kPerfect = 0.998;
      const MirrorPeak upright = match->best_near({peak.line.column, 0}, 4 * static_cast<double>(bin));
      if (peak.match - upright.match < kLeastGain * (1 - lesser(peak.match, kPerfect))) peak = upright;
    }
    return {peak.line.column, degrees(peak.line.roll), confidence};
  }

 private:
  /// One that moves the images' ends by about half a sample.
  double roll_step(Index bin) const {
    return lesser(static_cast<double>(bin) / 2 / greater(half_height(pairs_), 1.), pairs_.row_step / width_);
  }

  MirrorPeak search(Index bin) const {
    const MirrorMatch match(pairs_, bin);
    MirrorPeak peak = match.best_near({width_ / 2, known_roll_}, width_);
    if (most_roll_ == 0) return peak;
    constexpr int kSteps = 5;
    const double column = peak.line.column;
    double step = most_roll_ / kSteps;
    for (int i = -kSteps; i <= kSteps; ++i) {
      const MirrorPeak other = match.best_near({column, i * step}, 6 * static_cast<double>(bin));
      if (other.match > peak.match) peak = other;
    }
    do {
      step /= 2;
      peak = refined(match, peak.line, bin, step);
    } while (step > roll_step(bin));
    return match.best_near(peak.line, width_);
  }

  MirrorPeak refined(const MirrorMatch& match, MirrorLine line, Index bin, double step) const {
    const auto at = [&](double steps) {
      return match.best_near({line.column, line.roll + steps * step}, 2 * static_cast<double>(bin));
    };
    const MirrorPeak same = at(0);
    if (most_roll_ == 0) return same;
    const MirrorPeak moved = at(parabola_top(at(-1).match, same.match, at(1).match).first);
    return moved.match > same.match ? moved : same;
  }

  const MirrorPairs& pairs_;
  double width_;
  double known_roll_;
  double most_roll_;  ///< 0 if it is not looked for
  Index finest_ = 1;
};

FoundAxis axis_in_rows(const Scan& scan, Values values, const AxisSearch& search, Range rows, Index most_rows,
                       Backend& backend) {
  const MirrorPairs pairs = opposite_views(scan, values, search.fan, rows, most_rows, backend);
  if (pairs.extent.planes == 0) return {0, 0, 0, "no two views are opposite"};
  FoundAxis found = AxisFit(pairs, search.roll).run();
  found.center += std::tan(radians(found.roll)) * (search.center_row - pairs.first_row - half_height(pairs));
  return found;
}

}  // namespace

FoundAxis find_axis(const Scan& scan, Values values, const AxisSearch& search, Backend& backend) {
  constexpr Index kMostRows = 48;
  const Range rows{0, scan.extent().rows};
  FoundAxis found = axis_in_rows(scan, values, search, rows, kMostRows, backend);
  if (search.fan.pixel_angle == 0) return found;
  // Opposite rays of a cone coincide only in the orbit's plane, so the rows there have the last word if they
  // can.
  const Index row = std::llround(clamped(search.center_row, -1e6, 1e6));
  const auto half = greater<Index>(2, rows.size() / 16);
  const Range central = intersection(rows, {row - half, row + half + 1});
  if (central.empty() || central == rows) return found;
  const FoundAxis level =
      axis_in_rows(scan, values, {search.fan, search.center_row, search.roll.value_or(found.roll)}, central,
                   kMostRows / 2, backend);
  return level.doubt == nullptr ? level : found;
}

}  // namespace strata
