#include "align/object_box.hpp"

#include <algorithm>
#include <numeric>

namespace strata::internal {

std::optional<ObjectBox> box_around(const HostVolume& volume, const Communicator& ranks) {
  constexpr double kLeftOutShare = 0.002;  // of the mass, at each face
  constexpr double kMargin = 3;            // voxels
  constexpr double kLargestUsefulShare = 0.6;
  const Grid& grid = volume.grid;
  std::array masses{std::vector<double>(grid.nx), std::vector<double>(grid.ny), std::vector<double>(grid.nz)};
  for (Index line = 0; line < grid.nz * grid.ny; ++line) {
    for (Index x = 0; x < grid.nx; ++x) {
      const double value = volume.values[line * grid.nx + x];
      masses[0][x] += value;
      masses[1][line % grid.ny] += value;
      masses[2][line / grid.ny] += value;
    }
  }
  for (std::vector<double>& along : masses) {
    ranks.sum_in_place(along);  // the ranks' volumes may differ by rounding, and their boxes must not
    std::partial_sum(along.begin(), along.end(), along.begin());
  }
  const auto corner = [&](double share, double margin) {
    const auto place = [&](const std::vector<double>& along) {
      return static_cast<double>(std::ranges::lower_bound(along, share * along.back()) - along.begin()) +
             margin;
    };
    return grid.position({place(masses[0]), place(masses[1]), place(masses[2])});
  };
  const ObjectBox box{corner(kLeftOutShare, -kMargin), corner(1 - kLeftOutShare, kMargin)};
  const auto share =
      static_cast<double>(part_within(grid, box).extent().size()) / static_cast<double>(grid.extent().size());
  return masses[0].back() > 0 && share < kLargestUsefulShare ? std::optional(box) : std::nullopt;
}

Grid part_within(const Grid& grid, const ObjectBox& box) {
  const auto along = [&](int axis) {
    const auto index_of = [&](Vec3 point) {
      return clamped<Index>(std::llround((point - grid.position({}))[axis] / grid.voxel), 0,
                            grid.size(axis) - 1);
    };
    return Range{index_of(box[0]), index_of(box[1]) + 1};
  };
  const auto centre = [&](int axis) {
    return static_cast<double>(along(axis).first) + middle(along(axis).size());
  };
  return {along(0).size(), along(1).size(), along(2).size(), grid.voxel,
          grid.position({centre(0), centre(1), centre(2)})};
}

}  // namespace strata::internal
