#include "check/bad_views.hpp"

#include "core/index_text.hpp"
#include "core/statistics.hpp"

namespace strata::internal {
namespace {

constexpr Index kFewestViews = 8;
constexpr double kJumpFactor = 10;

/// The line integral in the lightest part of a frame.
double lightest_in(const Thumbnails& frames, Index frame) { return quantile(frames.values_of(frame), 0.1); }

double contrast_in(const Thumbnails& frames, Index frame) {
  const std::vector<double> values = frames.values_of(frame);
  return quantile(values, 0.98) - quantile(values, 0.02);
}

/// Cuts the places from 0 up to `count` after each of `cuts`.
std::vector<Range> runs_between(const std::vector<Index>& cuts, Index count) {
  std::vector<Range> runs;
  runs.reserve(cuts.size() + 1);
  for (const Index cut : cuts) runs.push_back({runs.empty() ? 0 : runs.back().end, cut + 1});
  runs.push_back({runs.empty() ? 0 : runs.back().end, count});
  return runs;
}

/// The places of the views that get almost no light anywhere, and begin or end suddenly. This needs no usual
/// change between views, and so works however many are blocked.
std::vector<Index> blocked_among(const ViewSequence& views) {
  const double darker = std::log(20.);
  const std::vector<double> lightest =
      tabulate(views.count(), [&](Index place) { return lightest_in(views.probes, place); });
  const double most = quantile(lightest, 0.05) + darker;
  std::vector<Index> cuts;
  for (Index place = 0; place + 1 < views.count(); ++place) {
    if ((lightest[place] > most) != (lightest[place + 1] > most)) cuts.push_back(place);
  }
  const auto is_sudden = [&](Index place) {
    if (place < 0 || place + 1 >= views.count() ||
        std::abs(lightest[place + 1] - lightest[place]) < darker / 2)
      return false;
    const Thumbnails pair = views.whole_pair(place);
    return std::abs(lightest_in(pair, 1) - lightest_in(pair, 0)) > darker / 2;
  };
  std::vector<Index> blocked;
  for (const Range run : runs_between(cuts, views.count())) {
    if (lightest[run.first] > most && (is_sudden(run.first - 1) || is_sudden(run.end - 1)))
      std::ranges::copy(indices_of(run), std::back_inserter(blocked));
  }
  return blocked;
}

class MassJumps {
 public:
  MassJumps(const ViewSequence& views, const BadViewSearch& search)
      : views_(views),
        search_(search),
        masses_(tabulate(views.count(), [&](Index place) { return mass_of(views.probes, place); })),
        contrasts_(tabulate(views.count(), [&](Index place) { return contrast_in(views.probes, place); })),
        usual_mass_(
            quantile(tabulate(views.count(), [&](Index place) { return std::abs(masses_[place]); }), 0.9)),
        usual_contrast_(quantile(contrasts_, 0.9)) {
    const std::vector<double> steps = views.steps();
    std::vector<Index> jumps =
        jumps_in(tabulate(views.count() - 1, [&](Index place) { return change_at(place); }), steps,
                 kJumpFactor, least_jump(usual_mass_));
    std::erase_if(jumps, [&](Index place) { return !is_confirmed(place, steps[place]); });
    runs_ = runs_between(jumps, views.count());
  }

  /// Sorts the runs of views between the jumps into blank ones, odd ones, and those that are only lit
  /// otherwise.
  void judge(std::vector<Index>& blank, std::vector<Index>& odd, std::vector<Index>& relit) const {
    if (runs_.size() == 1) return;
    // A run's offset is the sum of the jumps before it. Most views that are not blank have the right offset.
    std::vector<double> offsets;
    std::vector<double> of_each_view;
    for (const Range run : runs_) {
      offsets.push_back(offsets.empty() ? 0 : offsets.back() + change_at(run.first - 1));
      if (!is_blank(run)) of_each_view.insert(of_each_view.end(), run.size(), offsets.back());
    }
    const double right = median(of_each_view);
    for (Index i = 0; i < count_of(runs_); ++i) {
      const Range run = runs_[i];
      const double excess = offsets[i] - right;
      if (std::abs(excess) < least_jump(usual_mass_)) continue;
      const bool is_short = run.size() <= greater<Index>(3, views_.count() / 20);
      const bool is_dim = search_.measures_light && excess > std::log(2.) && run.size() <= views_.count() / 3;
      std::ranges::copy(indices_of(run), std::back_inserter(is_blank(run)        ? blank
                                                            : is_short || is_dim ? odd
                                                                                 : relit));
    }
  }

 private:
  double mass_of(const Thumbnails& frames, Index frame) const {
    return frames.mean_of(frame) - (search_.corrects_air ? lightest_in(frames, frame) : 0);
  }

  double change_at(Index place) const { return masses_[place + 1] - masses_[place]; }

  /// A beam may flicker by some percent. Line integrals have no such scale, so their mass gives one.
  double least_jump(double mass) const {
    return search_.measures_light ? clamped(mass / 2, 0.05, 0.15) : mass / 4;
  }

  bool is_blank(Range run) const {
    const Index place = (run.first + run.end) / 2;
    return std::abs(masses_[place]) < usual_mass_ / 10 && contrasts_[place] < usual_contrast_ / 4;
  }

  /// Whether the whole frames jump too, in a way that an object which enters or leaves the field does not
  /// explain. Such an object changes only the part of the frame that it can cross in one step.
  bool is_confirmed(Index place, double step) const {
    const Thumbnails pair = views_.whole_pair(place);
    const double change = mass_of(pair, 1) - mass_of(pair, 0);
    const double sense = change_at(place) > 0 ? 1 : -1;
    if (sense * change < least_jump(greater(std::abs(mass_of(pair, 0)), std::abs(mass_of(pair, 1)))) / 2)
      return false;
    const auto columns = static_cast<double>(pair.extent.columns);
    double changed = 0;
    double sum = 0;
    double moment = 0;
    for (Index cell = 0; cell < pair.extent.plane_size(); ++cell) {
      const double own = greater(0., sense * (pair.of(1)[cell] - pair.of(0)[cell]));
      changed += own > sense * change / 4 ? 1 : 0;
      sum += own;
      moment += own * (static_cast<double>(cell % pair.extent.columns) + 0.5) / columns;
    }
    const double from_edge = 0.5 - std::abs(moment / sum - 0.5);
    return changed > 0.8 * static_cast<double>(pair.extent.plane_size()) ||
           (from_edge > (search_.is_planar ? 2 : 4) * step && (search_.is_planar || is_isolated(place)));
  }

  /// Whether the mass soon returns to what it was, which it does not when an object leaves by the top.
  bool is_isolated(Index place) const {
    const Range near = intersection({0, views_.count() - 1}, {place - 3, place + 4});
    return std::ranges::any_of(indices_of(near), [&](Index other) {
      return std::abs(change_at(other) + change_at(place)) < std::abs(change_at(place)) / 5;
    });
  }

  const ViewSequence& views_;
  const BadViewSearch& search_;
  std::vector<double> masses_, contrasts_;
  double usual_mass_, usual_contrast_;
  std::vector<Range> runs_;
};

std::vector<Index> file_numbers(const ViewSequence& views, std::vector<Index> places, const Scan& scan) {
  for (Index& place : places) place = scan.number_of(views.numbers[place]);
  return places;
}

/// `state` completes "view 3 is ...".
void leave_out(const ViewSequence& views, const std::vector<Index>& places, const char* state,
               const Scan& scan, Findings& findings) {
  if (places.empty()) return;
  const std::vector<Index> numbers = file_numbers(views, places, scan);
  const bool is_one = places.size() == 1;
  if (!findings.mends(fmt::format("{} {} {}", numbered("view", numbers), is_one ? "is" : "are", state),
                      is_one ? "it is left out" : "they are left out",
                      format_message("Give <<drop-views={}>>", index_ranges(numbers))))
    return;
  for (const Index place : places) findings.bad_views.push_back(views.numbers[place]);
  std::ranges::sort(findings.bad_views);
}

}  // namespace

void find_bad_views(const ViewSequence& views, const BadViewSearch& search, const Scan& scan,
                    Findings& findings) {
  if (views.count() < kFewestViews) return;
  const std::vector<Index> blocked = search.measures_light ? blocked_among(views) : std::vector<Index>();
  leave_out(views, blocked, "blocked", scan, findings);
  std::vector<Index> places = indices_of({0, views.count()});
  std::erase_if(places, [&](Index place) { return std::ranges::binary_search(blocked, place); });
  if (count_of(places) < kFewestViews) return;

  const ViewSequence lit = views.subset(places);
  std::vector<Index> blank;
  std::vector<Index> odd;
  std::vector<Index> relit;
  MassJumps(lit, search).judge(blank, odd, relit);
  leave_out(lit, blank, "blank", scan, findings);
  if (search.views_move) return;
  leave_out(lit, odd, "much darker or brighter than the neighbouring views", scan, findings);
  if (relit.empty()) return;
  findings.diagnostics.warn(
      "{} are much darker or brighter than the others, as after a change of the beam. Give <<air>> with "
      "columns that see no object, or else <<drop-views>>",
      numbered("view", file_numbers(lit, relit, scan)));
}

}  // namespace strata::internal
