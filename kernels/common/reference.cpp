#include "kernels/common/reference.hpp"

namespace strata {
namespace {

double hat(double distance) { return greater(0., 1 - std::abs(distance)); }
double determinant(Vec3 a, Vec3 b, Vec3 c) { return dot(a, cross(b, c)); }
Vec3 point_at(Index x, Index y, Index z) {
  return {static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)};
}

Range around(double position, Range held) {
  const auto below = static_cast<Index>(std::floor(position));
  return intersection({below, below + 2}, held);
}

double joseph(const Subproblem& part, const ReadElement& volume, const Ray& ray, int axis) {
  const Vec3 start = (ray.point - part.grid.position({})) / part.grid.voxel;
  const Vec3 step = ray.direction / ray.direction[axis];
  double sum = 0;
  for (Index plane = part.held(axis).first; plane < part.held(axis).end; ++plane) {
    const Vec3 at = start + (static_cast<double>(plane) - start[axis]) * step;
    const auto taps = [&](int along) {
      return along == axis ? Range{plane, plane + 1} : around(at[along], part.held(along));
    };
    for (Index z = taps(2).first; z < taps(2).end; ++z) {
      for (Index y = taps(1).first; y < taps(1).end; ++y) {
        for (Index x = taps(0).first; x < taps(0).end; ++x) {
          const Vec3 away = at - point_at(x, y, z);
          sum += hat(away.x) * hat(away.y) * hat(away.z) * volume(z, y, x);
        }
      }
    }
  }
  return sum * length(step) * part.grid.voxel;
}

double one_view(const Subproblem& part, const ReadElement& scan, Index index, Vec3 point) {
  const View& view = part.geometry.views[index];
  const bool cone = part.geometry.beam == Beam::cone;
  const Vec3 direction = cone ? point - view.source : view.source;
  // point + t direction = center + c u + r v, by Cramer's rule.
  const Vec3 gap = point - view.center;
  const double whole = determinant(view.u, view.v, direction);
  const double column = determinant(gap, view.v, direction) / whole + middle(part.geometry.detector.columns);
  const double row = determinant(view.u, gap, direction) / whole + middle(part.geometry.detector.rows);
  const double magnification = 1 - determinant(view.u, view.v, gap) / whole;
  const double rays_per_area = cone ? magnification * magnification / length(cross(view.u, view.v))
                                    : length(direction) / std::abs(whole);
  const Range rows = around(row, part.rows);
  const Range columns = around(column, {0, part.geometry.detector.columns});
  double sum = 0;
  for (Index r = rows.first; r < rows.end; ++r) {
    for (Index c = columns.first; c < columns.end; ++c) {
      sum += hat(row - static_cast<double>(r)) * hat(column - static_cast<double>(c)) * scan(index, r, c);
    }
  }
  return sum * rays_per_area * std::pow(part.grid.voxel, 3);
}

}  // namespace

double reference_pixel(const Subproblem& part, const ReadElement& volume, Index view, Index row,
                       Index column) {
  const ScanGeometry& geometry = part.geometry;
  const Ray ray = ray_through(geometry.beam, geometry.views[view], geometry.detector,
                              static_cast<double>(row), static_cast<double>(column));
  return joseph(part, volume, ray, driving_axis(geometry.beam, geometry.views[view]));
}

double reference_voxel(const Subproblem& part, const ReadElement& scan, Index z, Index y, Index x) {
  double sum = 0;
  for (Index view = 0; view < count_of(part.geometry.views); ++view)
    sum += one_view(part, scan, view, part.grid.position(point_at(x, y, z)));
  return sum;
}

}  // namespace strata
