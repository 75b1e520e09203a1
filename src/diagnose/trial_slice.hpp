// Reconstructs one coarse slice by filtered back-projection on the CPU, to judge a correction or to show it.
#pragma once

#include "diagnose/scan_sampler.hpp"
#include "solvers/row_filter.hpp"

namespace strata::internal {

class TrialSlice {
 public:
  /// `geometry` is that of the scan's pixels after `binning`, and the slice is the one that their row `row`
  /// shows at the axis. Nothing if the scan has no filtered back-projection, or if the slice needs many rows.
  static std::optional<TrialSlice> at_row(const ScanGeometry& geometry, Sampling binning, Index row);

  /// How to read the sinograms that reconstruct() takes. The rows are counted after that binning.
  Sampling binning() const { return binning_; }
  Range rows() const { return rows_; }
  /// Of those sinograms, on a detector that has all the rows.
  const ScanGeometry& geometry() const { return geometry_; }
  const Grid& grid() const { return grid_; }

  /// The slice has the shape of grid(), and is 0 outside its inscribed circle. `backend` must be the CPU.
  CorrectedViews reconstruct(const CorrectedViews& sinograms, Backend& backend) const;

 private:
  TrialSlice() = default;

  Sampling binning_;
  Range rows_;
  ScanGeometry geometry_;
  Grid grid_;
  RowFilterSettings filter_;
};

}  // namespace strata::internal
