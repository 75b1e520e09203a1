#include "check/examine.hpp"

#include "check/bad_views.hpp"
#include "check/stray_references.hpp"
#include "check/value_kind.hpp"
#include "check/view_order.hpp"
#include "core/error.hpp"
#include "core/statistics.hpp"

namespace strata::internal {
namespace {

/// Up to `most` of the numbers in `range`, evenly spread, with the first and the last among them.
std::vector<Index> sample_of(Range range, Index most) {
  if (range.size() <= most) return indices_of(range);
  std::vector<Index> sample(most);
  for (Index i = 0; i < most; ++i) sample[i] = range.first + i * (range.size() - 1) / (most - 1);
  return sample;
}

/// The numbers of up to `most` flats of each group.
std::vector<Index> flats_of(const Scan& scan, Index most) {
  std::vector<Index> numbers;
  Range group;
  for (const FlatGroup& flats : scan.flats) {
    group = {group.end, group.end + frame_count(flats.frames)};
    std::ranges::copy(sample_of(group, most), std::back_inserter(numbers));
  }
  return numbers;
}

bool is_plain_circle(const GeometrySpec& spec) {
  return !spec.angles.empty() && spec.orbit.helix_pitch.value_or(0) == 0 &&
         spec.orbit.lamino_angle.value_or(0) == 0;
}

/// Reads whole frames as line integrals. Two flats of each group and two darks are enough for that.
class WholeFrames {
 public:
  WholeFrames(const ScanUnderCheck& subject, Backend& backend) : subject_(subject), backend_(backend) {}

  Thumbnails operator()(const std::vector<Index>& views) {
    return line_integrals_of(raw(views), subject_.scan, subject_.values, backend_);
  }

  const ScanThumbnails& raw(const std::vector<Index>& views) {
    const Scan& scan = subject_.scan;
    const std::vector<Range> bands = covering_bands(scan.extent().rows);
    if (!raw_) {
      ScanThumbnails wanted;
      if (subject_.values == Values::counts) {
        wanted.flat_numbers = flats_of(scan, 2);
        wanted.dark_numbers = sample_of({0, frame_count(scan.darks)}, 2);
      }
      raw_ = read_thumbnails(scan, wanted, bands);
    }
    raw_->view_numbers = views;
    raw_->views = read_thumbnails(scan.projections, views, bands);
    return *raw_;
  }

 private:
  const ScanUnderCheck& subject_;
  Backend& backend_;
  std::optional<ScanThumbnails> raw_;
};

/// Whether one of a sample of views has a mass that is far from the others'.
bool has_odd_mass(const Thumbnails& probes) {
  const std::vector<double> masses =
      tabulate(probes.count(), [&](Index view) { return probes.mean_of(view); });
  const double usual = median(masses);
  const double furthest = greater(std::abs(usual) / 2, 10 * robust_deviation(masses));
  return std::ranges::any_of(masses,
                             [&](double mass) { return std::abs(mass - usual) > greater(furthest, 0.15); });
}

/// Reports a scan whose views show nothing, and returns whether it is one.
bool is_empty_scan(const ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
                   Findings& findings) {
  constexpr Index kViews = 8;
  WholeFrames whole_frames(subject, backend);
  if (!shows_nothing(raw, subject.values) ||
      !shows_nothing(whole_frames.raw(sample_of({0, subject.scan.extent().planes}, kViews)), subject.values))
    return false;
  // Thumbnails show non-finite values as 0. Loading refuses such views, with the true cause.
  std::vector<float> row(subject.scan.extent().columns);
  subject.scan.projections->read({0, 1}, {0, 1}, row.data());
  if (std::ranges::none_of(row, [](float value) { return std::isfinite(value); })) return true;
  const bool is_light = subject.values != Values::line_integrals;
  const std::string message =
      format_message("the views of {} {}. Check the scan, and <<dataset>> if its file has several",
                     subject.scan.name, is_light ? "have no light" : "are all zero");
  // Line integrals of 0 are those of an empty field, and do give its volume.
  if (is_light && findings.may_mend) throw InputError("{}", message);
  findings.diagnostics.warnings.push_back(message);
  return true;
}

/// Leaves the stray references out of `subject`, and returns the line integrals of the views' thumbnails.
Thumbnails probes_without_strays(ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
                                 Findings& findings) {
  if (subject.values == Values::counts) find_stray_references(raw, subject.scan, findings);
  Thumbnails probes = line_integrals_of(without_strays(raw, findings), subject.scan, subject.values, backend);
  subject.scan = without_strays(subject.scan, findings);
  return probes;
}

/// `probes` are the line integrals of the views `numbers`.
void examine_views(const ScanUnderCheck& subject, Thumbnails probes, std::vector<Index> numbers,
                   Backend& backend, Findings& findings) {
  const GeometrySpec& spec = subject.geometry.spec;
  WholeFrames whole_frames(subject, backend);
  const ViewSequence views{std::move(probes), std::move(numbers), &subject.geometry.geometry,
                           std::ref(whole_frames)};
  const std::size_t warnings = findings.diagnostics.warnings.size();
  find_bad_views(views,
                 {subject.values != Values::line_integrals, subject.corrects_air, is_plain_circle(spec),
                  subject.views_move},
                 subject.scan, findings);
  if (findings.diagnostics.warnings.size() > warnings) return;  // bad views that stay would break the order
  if (subject.views_move) return;
  std::vector<Index> good = indices_of({0, views.count()});
  std::erase_if(good, [&](Index place) {
    return std::ranges::binary_search(findings.bad_views, views.numbers[place]);
  });
  check_view_order(views.subset(good), is_plain_circle(spec) ? spec.angles : std::vector<double>(),
                   subject.scan, findings.diagnostics);
}

}  // namespace

Survey plan_survey(const Scan& scan, Range rows, Values values, bool wants_all) {
  constexpr Index kProbes = 3;
  constexpr Index kAlwaysQuick = Index{1} << 21;  // pixels
  const Extent extent = scan.extent();
  const Extent chunk = scan.projections->chunk;
  const auto is_quick = [&](Index probes) {
    const Index read = lesser(probes * chunk.rows, extent.rows);
    return read <= greater(probes, extent.rows / 50) || read * extent.planes * extent.columns <= kAlwaysQuick;
  };
  // Where a chunk holds many views, a sample of views would cost as much as all of them.
  const bool has_deep_chunks = chunk.planes > greater<Index>(1, extent.planes / 100);
  const Index probes = !is_quick(kProbes) && (is_quick(1) || has_deep_chunks) ? 1 : kProbes;
  const bool takes_all = wants_all || is_quick(probes) || (has_deep_chunks && chunk.rows <= extent.rows / 16);
  const Index most = takes_all ? std::numeric_limits<Index>::max() : greater<Index>(4, extent.planes / 200);
  Survey survey{probe_rows(rows, probes), {}};
  survey.frames.view_numbers =
      sample_of({0, extent.planes}, takes_all ? most : greater<Index>(3, most / chunk.planes));
  if (values == Values::counts) {
    survey.frames.flat_numbers =
        flats_of(scan, greater<Index>(2, most / greater<Index>(1, count_of(scan.flats))));
    survey.frames.dark_numbers = sample_of({0, frame_count(scan.darks)}, most);
  }
  return survey;
}

Sequel examine(const ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
               Findings& findings) {
  const std::vector<std::string>& warnings = findings.diagnostics.warnings;
  check_value_kind(raw, subject.scan, subject.values, subject.values_are_chosen, findings);
  ScanUnderCheck mended = subject;
  mended.values = findings.values.value_or(subject.values);
  // After either fault, the other tests would only name its consequences.
  if (!warnings.empty() || is_empty_scan(mended, raw, backend, findings)) return Sequel::nothing;
  Thumbnails probes = probes_without_strays(mended, raw, backend, findings);
  const bool has_strays = !findings.stray_flats.empty() || !findings.stray_darks.empty() || !warnings.empty();
  if (!subject.corrects_air && is_plain_circle(subject.geometry.spec))
    check_offset(probes, mended.values, findings.diagnostics);
  if (probes.count() < subject.scan.extent().planes)
    return has_strays || has_odd_mass(probes) ? Sequel::see_all_now : Sequel::see_all_later;
  examine_views(mended, std::move(probes), raw.view_numbers, backend, findings);
  return Sequel::nothing;
}

void examine_frames(const ScanUnderCheck& subject, const ScanThumbnails& raw, Backend& backend,
                    Findings& findings) {
  ScanUnderCheck mended = subject;
  Thumbnails probes = probes_without_strays(mended, raw, backend, findings);
  examine_views(mended, std::move(probes), raw.view_numbers, backend, findings);
}

}  // namespace strata::internal
