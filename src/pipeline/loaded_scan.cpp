#include "pipeline/loaded_scan.hpp"

#include "preprocess/blocks.hpp"

namespace strata::internal {

Array LoadedScan::load(DistributedProblem& problem, const ProblemSpec& spec) {
  constexpr Index kMarginRows = 4;
  Session& session = problem.session();
  const Extent whole = input_.setup().geometry().extent();
  const Range sampled = problem.own().rows.shifted(spec.first_row);
  const Range needed{sampled.first * spec.sampling.rows, sampled.end * spec.sampling.rows};
  const Range wanted = with_margin(needed, kMarginRows, whole.rows);
  if (spec.rolled ||
      !session.world().all(bytes_of<float>(whole.planes * wanted.size() * whole.columns) <= most_bytes_)) {
    RepairCounts unreported{};
    return input_.load(problem, spec, unreported);
  }
  input_.stop_reading_ahead();
  std::optional<Array> measured;
  session.world().collective_try([&] {
    input_.measure_loading([&] {
      measured = problem.make_scan();
      if (measured->extent().size() == 0) return;
      const Index spare_bytes = problem.spare_bytes(*measured);
      if (intersection(needed, rows_) != needed) keep(wanted, spare_bytes);
      const StridedArray kept{values_.data(), {whole.planes, rows_.size(), whole.columns}};
      Scan corrected;
      corrected.projections = array_frames(
          input_.file().name, kept.part({0, whole.planes}, needed.shifted(-rows_.first)), session.backend());
      load_scan(corrected, {}, {problem.own().views, {0, sampled.size()}, spec.sampling, {}, spare_bytes},
                session.backend(), *measured);
    });
  });
  session.require_inputs_unchanged();
  return std::move(measured.value());
}

void LoadedScan::keep(Range rows, Index spare_bytes) {
  const Extent whole = input_.setup().geometry().extent();
  const Index view_pitch = rows.size() * whole.columns;
  rows_ = {};  // nothing is kept if the reading fails
  values_.resize(whole.planes * view_pitch);
  input_.load_rows(rows, spare_bytes, values_.data(), view_pitch);
  rows_ = rows;
}

}  // namespace strata::internal
