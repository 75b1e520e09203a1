#include "pipeline/upright_views.hpp"

#include "core/threads.hpp"
#include "geometry/detector_map.hpp"
#include "pipeline/corrected_views.hpp"

namespace strata::internal {
namespace {

struct Taps {
  Index low;
  Index high;
  float share;  ///< of the sample `high`
};

Taps taps_at(double position, Index count) {
  const double within = clamped(position, 0., static_cast<double>(count - 1));
  const auto low = static_cast<Index>(within);
  return {low, lesser(low + 1, count - 1), static_cast<float>(within - static_cast<double>(low))};
}

void interpolate_view(const float* image, Detector measured, const DetectorMap<double>& map, Range rows,
                      Index columns, float* to) {
  for (Index row = rows.first; row < rows.end; ++row) {
    for (Index column = 0; column < columns; ++column) {
      const Hit<double> at = map(static_cast<double>(row), static_cast<double>(column));
      const Taps x = taps_at(at.column, measured.columns);
      const Taps y = taps_at(at.row, measured.rows);
      const auto along = [&](Index line) {
        const float* values = image + line * measured.columns;
        return (1 - x.share) * values[x.low] + x.share * values[x.high];
      };
      *to++ = (1 - y.share) * along(y.low) + y.share * along(y.high);
    }
  }
}

RepairCounts fill_upright(const ScanInput& input, const DistributedProblem& problem, const ProblemSpec& spec,
                          Array& scan) {
  Backend& backend = problem.session().backend();
  const ScanGeometry& rolled = spec.rolled.value();
  const Extent held = scan.extent();
  const Index measured_size = rolled.extent().plane_size();
  const Index spare_bytes = problem.spare_bytes(scan) / 2;
  const auto views_at_once =
      greater<Index>(1, spare_bytes / bytes_of<float>(2 * measured_size + held.plane_size()));
  RepairCounts repairs{};
  Index position = 0;
  for (const Range& run : problem.share().views) {
    for_each_piece(run, views_at_once, [&](Range views) {
      const CorrectedViews measured =
          read_corrected(input, input.corrections(),
                         {views, Range{0, rolled.detector.rows}.shifted(spec.first_row), spec.sampling},
                         backend, spare_bytes);
      add(repairs, measured.repairs);
      std::vector<float> values(views.size() * held.plane_size());
      parallel_for_ranges(views.size(), bytes_of<float>(held.plane_size()), [&](Range share) {
        for (Index i = share.first; i < share.end; ++i) {
          interpolate_view(&measured.values[i * measured_size], rolled.detector,
                           detector_map<double>(spec.geometry, rolled, views.first + i), problem.share().rows,
                           held.columns, &values[i * held.plane_size()]);
        }
      });
      scan.write(backend, scan.planes({position, position + views.size()}), values.data());
      backend.synchronize();
      position += views.size();
    });
  }
  return repairs;
}

}  // namespace

Array load_upright(const ScanInput& input, DistributedProblem& problem, const ProblemSpec& spec,
                   RepairCounts& repairs) {
  Session& session = problem.session();
  std::optional<Array> scan;
  session.world().collective_try([&] {
    session.profile().measure(Phase::read, [&] {
      scan = problem.storage().make(problem.part().scan_extent());
      if (scan->extent().size() == 0) return;
      const RepairCounts found = fill_upright(input, problem, spec, *scan);
      // Every slab reads whole views, so only the one with the middle slice counts their repairs.
      if (problem.share().slab.contains(spec.grid.nz / 2)) add(repairs, found);
    });
  });
  session.require_inputs_unchanged();
  return std::move(scan.value());
}

}  // namespace strata::internal
