#include "solvers/linear_system.hpp"

#include "geometry/shadow.hpp"

namespace strata {

Coverage coverage_of(const Subproblem& whole, Pair pair) {
  const auto maps = pixel_maps(whole.geometry, whole.grid);
  Coverage coverage;
  // The transpose ripples along z, unless slices and rows keep step.
  if (pair != Pair::matched || is_slicewise(whole, pair))
    coverage.uniform_slices = uniformly_seen_slices(maps, whole.geometry.detector, whole.grid);
  for (const PixelMap<double>& map : maps) coverage.all_views += map.gain;
  coverage.per_view = coverage.all_views / static_cast<double>(maps.size());
  return coverage;
}

}  // namespace strata
