#include "kernels/common/slicewise.hpp"

#include <algorithm>
#include <tuple>

namespace strata {
namespace {

/// A ray is the point (crossing of plane 0, slope).
SlicewisePass forward_pass(const Subproblem& part, const SliceRows& form, int axis) {
  const Extent scan = part.scan_extent();
  const LevelMap to_slices{(static_cast<double>(part.rows.first) - form.first_row) / form.rows_per_slice,
                           1 / form.rows_per_slice};
  SlicewisePass pass{plane_stack(part, axis), to_slices, scan.rows, {}, {}, scan.columns};
  for (Index plane = 0; plane < part.grid.size(axis); ++plane)
    pass.lines.push_back({1, static_cast<float>(plane), 0, 1});
  for (const int view : part.views_driven_by(axis)) {
    const auto map =
        ray_map<float>(Beam::parallel, part.geometry.views[view], part.geometry.detector, part.grid);
    const Track<float> first = map(0, 0);
    pass.point_rows.push_back({first.a, map.a.along_column, first.a_slope,
                               first.step() * static_cast<float>(part.grid.voxel), view * scan.plane_size()});
  }
  std::sort(pass.point_rows.begin(), pass.point_rows.end(), [](const PointRow& a, const PointRow& b) {
    return std::tuple(a.p_step < 0, a.q, a.offset) < std::tuple(b.p_step < 0, b.q, b.offset);
  });
  return pass;
}

/// A voxel is the point (x, y).
SlicewisePass back_pass(const Subproblem& part, const SliceRows& form) {
  const LevelMap to_rows{form.first_row + static_cast<double>(part.slab.first) * form.rows_per_slice,
                         form.rows_per_slice};
  SlicewisePass pass{view_stack(part), to_rows, part.slab.size(), {}, {}, part.grid.nx};
  const auto maps = part.pixel_maps();
  float greatest_gain = 0;
  for (const PixelMap<float>& map : maps) greatest_gain = greater(greatest_gain, map.gain);
  for (const PixelMap<float>& map : maps) {
    pass.lines.push_back(
        {map.column.along_x, map.column.along_y, map.column.constant, map.gain / greatest_gain});
  }
  for (Index y = 0; y < part.grid.ny; ++y)
    pass.point_rows.push_back({0, 1, static_cast<float>(y), greatest_gain, y * part.grid.nx});
  return pass;
}

}  // namespace

std::optional<SlicewisePasses> slicewise_passes(const Subproblem& part) {
  const std::optional<SliceRows> form = slicewise_form(part);
  if (!form) return std::nullopt;
  SlicewisePasses passes{{}, back_pass(part, *form)};
  for (const int axis : {0, 1}) {
    SlicewisePass pass = forward_pass(part, *form, axis);
    if (!pass.point_rows.empty()) passes.forward.push_back(std::move(pass));
  }
  return passes;
}

}  // namespace strata
