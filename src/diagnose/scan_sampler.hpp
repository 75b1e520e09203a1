// Reads small parts of a scan as line integrals, for the measurements that choose its corrections. It works
// on the CPU, so that every back end decides alike.
#pragma once

#include "preprocess/load_scan.hpp"

namespace strata::internal {

class ScanSampler {
 public:
  /// It averages the flats and the darks once, for all its reads.
  explicit ScanSampler(Scan scan);

  const Scan& scan() const { return scan_; }
  Extent extent() const { return scan_.extent(); }
  Backend& backend() const { return *backend_; }

  /// Holds these rows of all views in memory for the reads to come, if they are few enough.
  void keep(Range rows);

  /// `rows` are counted after `binning`.
  CorrectedViews read(const Corrections& corrections, std::span<const Range> views, Range rows,
                      Sampling binning = {}) const;
  CorrectedViews read_all_views(const Corrections& corrections, Range rows, Sampling binning = {}) const;

  /// The scan as the line integrals that `corrections` of single frames give, with `rows` of them kept. It
  /// keeps a reference to this sampler.
  ScanSampler corrected(const Corrections& corrections, Range rows) const;

  /// Reads whole views without ring removal and shifts, binned to at most `side` pixels a side.
  CorrectedViews read_coarse(const Corrections& corrections, std::span<const Range> views, Index side) const;
  Sampling binning_for(Index side) const;

  /// Up to `count` runs of `length` consecutive views, spread over the scan.
  std::vector<Range> spread_views(Index count, Index length = 1) const;

 private:
  std::unique_ptr<Backend> backend_;
  std::vector<std::vector<float>> references_;
  Scan scan_;
  Frames projections_;  ///< as they are without any kept rows
  Range kept_;
};

/// Only those of `corrections` that make line integrals of the samples, for a rough look at whole views.
Corrections plain_part(const Corrections& corrections);

/// At most `count` values of `images`, taken evenly.
std::vector<double> some_values(const CorrectedViews& images, Index count = 20'000);

/// The range of the line integrals, without a few outliers at each end.
double contrast_of(const CorrectedViews& images);

/// The deviation of the noise, from second differences between pixels and between views. Each is first
/// divided by exp(growth b), where b is the line integral. Only pixels with a line integral above `least`
/// count.
double noise_of(const CorrectedViews& images, double growth = 0, double least = -HUGE_VAL);

}  // namespace strata::internal
