#include "output/alignment_files.hpp"

#include "io/picture.hpp"
#include "io/plots.hpp"
#include "io/safety/pending_file.hpp"
#include "setup/scan_setup.hpp"

namespace strata::internal {

void write_alignment_files(const RunOutputs& outputs, const Alignment& alignment) {
  const Session& session = outputs.session();
  session.world().on_rank_zero([&] {
    const auto save = [&](const Destination& destination, const std::string& text) {
      save_bytes(destination, std::as_bytes(std::span(text)));
      session.log().line("Wrote", destination.path.string());
    };
    if (!alignment.poses.empty()) {
      save(outputs.shifts.value(), shifts_table(alignment.poses));
      save(outputs.shifts_plot.value(), shifts_plot(alignment.poses));
    }
    const Destination& comparison = outputs.comparison.value();
    contact_sheet(alignment.slices, alignment.slices_extent,
                  {"before", alignment.is_applied ? "after" : "not applied"})
        .save_png(comparison);
    session.log().line("Wrote", comparison.path.string());
  });
}

Config with_shifts_file(Config settings, const RunOutputs& outputs) {
  if (outputs.shifts && settings.geometry.shifts)
    settings.geometry.shifts = {absolute_path(outputs.shifts->path)};
  return settings;
}

}  // namespace strata::internal
