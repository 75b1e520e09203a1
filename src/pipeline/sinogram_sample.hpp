// Picks the few rows of a scan in which corrections are tried: those of one slice through the object.
#pragma once

#include "diagnose/sinogram_quality.hpp"
#include "diagnose/trial_slice.hpp"
#include "setup/setup.hpp"

namespace strata::internal {

class SinogramSample {
 public:
  /// It has `sampler` keep the rows, and keeps a reference to it. `setup` must have its corrections,
  /// and the methods take those or some of them. `height`
  /// is the z of the slice, if that is not to be chosen.
  SinogramSample(ScanSampler& sampler, const Setup& setup, std::optional<double> height = std::nullopt);

  /// Nothing for a scan whose slices cannot be tried.
  const std::optional<TrialSlice>& trial() const { return trial_; }
  Backend& backend() const { return sampler_.backend(); }
  /// The first of the rows, among those of the file.
  Index first_row() const { return first_row_; }

  /// A few rows at the resolution of the setup.
  CorrectedViews sinograms(const Corrections& corrections) const;
  /// The middle one of those.
  CorrectedViews sinogram(const Corrections& corrections) const;
  /// The rows that trial() needs, at its resolution.
  CorrectedViews trial_sinograms(const Corrections& corrections) const;

 private:
  CorrectedViews read(const Corrections& corrections, Range rows, Sampling binning) const;

  const ScanSampler& sampler_;
  Range kept_;  ///< all rows that are read, before binning
  /// Those rows with the latest corrections up to phase retrieval, which take the most time, and which those
  /// are.
  mutable std::optional<ScanSampler> corrected_;
  mutable std::array<bool, 6> corrected_for_{};
  Sampling binning_;
  Range rows_;
  Index first_row_ = 0;
  std::optional<TrialSlice> trial_;
};

/// Whether the object reaches beyond the field. The side of an offset-axis scan that is near the axis does
/// not count.
bool is_truncated(const SinogramQuality& quality, const ScanGeometry& geometry);

}  // namespace strata::internal
