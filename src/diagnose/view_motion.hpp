// Tells from a few views whether a scan needs alignment, far sooner than an alignment could.
#pragma once

#include "diagnose/scan_sampler.hpp"

namespace strata::internal {

/// All in pixels. A value is 0 unless it is clearly more than the noise and the turning object explain.
struct ViewMotion {
  double jitter = 0;  ///< the typical shift of a view against its two neighbours
  double wander = 0;  ///< the deviation of the centre of mass from its path, which a parallel beam shows
};

/// `azimuths` are in degrees. `keeps_mass` says that the rays are parallel and lie in the rows.
ViewMotion measure_motion(const ScanSampler& sampler, const Corrections& corrections,
                          const std::vector<double>& azimuths, bool keeps_mass);

/// The usual angle from one view to the next, in radians.
double angular_step(const std::vector<double>& azimuths);

}  // namespace strata::internal
