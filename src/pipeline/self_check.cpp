#include "pipeline/self_check.hpp"

#include "geometry/shadow.hpp"
#include "kernels/cpu/cpu_backend.hpp"
#include "setup/describe.hpp"

namespace strata::internal {
namespace {

/// The rows, among those selected and before binning, that the wanted slices project onto.
Range rows_in_use(const Setup& setup) {
  const ScanGeometry& geometry = setup.geometry();
  const Range seen = shadow_rows(geometry, setup.grid);
  return seen.empty() ? Range{0, count_of(setup.selection.pick.rows)}
                      : Range{seen.first * setup.binning.rows, seen.end * setup.binning.rows};
}

/// Gives every rank the `numbers` of rank 0, which are below `count`. The other ranks have none.
void share_numbers(const Communicator& world, std::vector<Index>& numbers, Index count) {
  if (world.all(numbers.empty())) return;
  std::vector<float> is_listed(count);
  for (const Index number : numbers) is_listed[number] = 1;
  world.sum_in_place(is_listed);
  numbers = indices_of({0, count});
  std::erase_if(numbers, [&](Index number) { return is_listed[number] == 0; });
}

void share_findings(const Communicator& world, const Scan& scan, Findings& findings) {
  share_numbers(world, findings.bad_views, scan.extent().planes);
  share_numbers(world, findings.stray_flats, scan.flat_count());
  share_numbers(world, findings.stray_darks, frame_count(scan.darks));
  const Index values = world.max(findings.values ? static_cast<Index>(*findings.values) : Index{-1});
  if (values >= 0) findings.values = static_cast<Values>(values);
}

}  // namespace

SelfChecker::SelfChecker(Session& session, const Config& request, const Scan& used, const Setup& setup,
                         Values values)
    : session_(session),
      subject_{used,
               setup.resolved,
               values,
               request.scan.values || request.scan.flats || request.scan.darks || request.scan.open_beam,
               request.corrections.air.value.has_value(),
               request.align.moves_views() || !setup.poses.empty()},
      findings_{request.scan.self_check != SelfCheck::warn} {
  const Range rows = rows_in_use(setup);
  // A checkpoint records which views are used, so that must be settled before the run.
  if (survey(rows, request.scan.checks_all_frames || request.checkpoint.is_wanted()) == Sequel::see_all_now)
    survey(rows, true);
  subject_.values = findings_.values.value_or(values);
}

Sequel SelfChecker::survey(Range rows, bool wants_all) {
  const Communicator& world = session_.world();
  const Scan& scan = subject_.scan;
  const Survey plan = plan_survey(scan, rows, subject_.values, wants_all);
  if (wants_all) session_.allow_pass_over(scan.extent());
  findings_ = {findings_.may_mend};
  ScanThumbnails raw;
  Sequel sequel = Sequel::nothing;
  session_.profile().measure(Phase::read, [&] {
    world.collective_try(
        [&] { raw = read_thumbnails(scan, plan.frames, plan.rows, world.size(), world.rank()); });
    for (Thumbnails* thumbnails : {&raw.views, &raw.flats, &raw.darks}) world.sum_in_place(thumbnails->cells);
    // The thumbnails are corrected on the CPU, so that every back end decides alike.
    world.on_rank_zero([&] { sequel = examine(subject_, raw, *make_cpu_backend(), findings_); });
  });
  share_findings(world, scan, findings_);
  sequel = static_cast<Sequel>(world.max(static_cast<Index>(sequel)));
  if (sequel == Sequel::see_all_later) tap_.emplace(scan, plan.rows);
  return sequel;
}

void SelfChecker::check_loaded(bool is_last) {
  if (!tap_) return;
  const Communicator& world = session_.world();
  const ScanThumbnails raw = tap_->gathered([&](std::span<float> numbers) { world.sum_in_place(numbers); });
  if (raw.views.count() < subject_.scan.extent().planes && !is_last) return;
  tap_.reset();
  if (raw.views.count() == 0) return;
  Findings late{findings_.may_mend};
  world.on_rank_zero([&] {
    session_.profile().measure(Phase::read,
                               [&] { examine_frames(subject_, raw, *make_cpu_backend(), late); });
  });
  if (world.all(late.bad_views.empty() && late.stray_flats.empty() && late.stray_darks.empty()))
    return describe(session_.log(), late.diagnostics);
  session_.log().line("Check", "some frames are unlike their fellows, so the run starts again");
  throw LateFindings();
}

}  // namespace strata::internal
