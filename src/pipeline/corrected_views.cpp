#include "pipeline/corrected_views.hpp"

namespace strata::internal {

CorrectedViews read_corrected(const ScanInput& input, const Corrections& corrections, ScanPart part,
                              Backend& backend, Index spare_bytes) {
  const Setup& setup = input.setup();
  const Sampling sampling{part.binning.rows * setup.binning.rows,
                          part.binning.columns * setup.binning.columns, 0};
  const std::array views{part.views};
  const std::vector<std::uint8_t> counted_rows(part.views.size() * part.rows.size(), 1);
  return load_to_host(input.used(), corrections,
                      {views, part.rows, sampling, counted_rows, greater(spare_bytes, setup.loading_bytes)},
                      backend);
}

}  // namespace strata::internal
