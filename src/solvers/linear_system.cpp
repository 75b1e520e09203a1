#include "solvers/linear_system.hpp"

#include "geometry/shadow.hpp"

namespace strata::internal {

Coverage coverage_of(const Subproblem& whole, ProjectorModel model) {
  const auto maps = pixel_maps(whole.geometry, whole.grid);
  Coverage coverage;
  // The matched transpose of ones ripples along z, unless the slices are exactly one detector row apart.
  if (model != ProjectorModel::matched || is_slicewise(whole, model))
    coverage.uniform_slices = uniformly_seen_slices(maps, whole.geometry.detector, whole.grid);
  // A thick slice at the end of that range may reach beyond the detector, which the Fourier model counts.
  if (Range& slices = coverage.uniform_slices; model == ProjectorModel::fourier && !separates_in_z(whole))
    slices = intersection(slices, {slices.first + 1, slices.end - 1});
  for (const PixelMap<double>& map : maps) coverage.all_views += map.gain;
  coverage.per_view = coverage.all_views / static_cast<double>(maps.size());
  return coverage;
}

}  // namespace strata::internal
