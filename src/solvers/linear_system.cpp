#include "solvers/linear_system.hpp"

#include "geometry/shadow.hpp"

namespace strata {

Coverage coverage_of(const ScanGeometry& geometry, const Grid& grid) {
  const auto maps = pixel_maps(geometry, grid);
  Coverage coverage{uniformly_seen_slices(maps, geometry.detector, grid)};
  for (const PixelMap<double>& map : maps) coverage.per_view += map.gain / static_cast<double>(maps.size());
  return coverage;
}

}  // namespace strata
