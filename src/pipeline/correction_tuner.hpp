// Measures the corrections that come from a scan's own pixels: air columns, dynamic flats, defects, spots and
// beam hardening. Each is measured if its option is "auto", and applied unless it cannot help. With the
// option `auto`, one that is not given is measured too, and applied only if the scan clearly needs it.
#pragma once

#include "pipeline/choices.hpp"
#include "pipeline/sinogram_sample.hpp"

namespace strata::internal {

/// Every method but completed() is collective.
class CorrectionTuner {
 public:
  CorrectionTuner(Session& session, Choices& choices) : session_(session), choices_(choices) {}

  /// `lacks_beam` says that the open beam of `file` is only a guess, so that the scan needs air columns.
  void choose_air(const Scan& file, const Setup& setup, bool lacks_beam, Config& settings);

  /// Measures all that corrects single frames. `jitter` is the views' shift against each other, in pixels.
  void measure_frames(const Scan& file, const Setup& setup, double jitter, Config& settings);

  /// On rank 0, within Choices::decide().
  void choose_hardening(const ScanSampler& sampler, const SinogramSample& sample, const Setup& setup,
                        const Config& settings);

  /// `corrections` with what has been measured.
  Corrections completed(Corrections corrections) const;

  /// Rank 0 reads the picked pixels of `file` through it. It is made at the first call for these pixels.
  ScanSampler& sampler_for(const Scan& file, const FrameSelection& pick);
  void release_sampler() { sampler_.reset(); }

 private:
  void measure_beam_modes(const Scan& file, const Setup& setup, Config& settings);
  void measure_defects(const Scan& file, const Setup& setup, Config& settings);
  void measure_spots(const Scan& file, const Setup& setup, double jitter, Config& settings);
  void measure_drift(const Scan& file, const Setup& setup, const Config& settings);

  Session& session_;
  Choices& choices_;
  Corrections measured_;
  std::optional<ScanSampler> sampler_;
  std::array<Index, 3> sampled_frames_{};  ///< the counts of the sampler's views, flats and darks
};

/// Whether a correction is to be measured.
template <class T>
bool is_to_be_tuned(const Tunable<T>& option, const Config& settings) {
  return option.is_automatic || (settings.is_automatic && !option.is_given());
}

}  // namespace strata::internal
