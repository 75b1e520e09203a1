#include "align/upright_frame.hpp"

#include "core/error.hpp"
#include "core/statistics.hpp"
#include "geometry/default_grid.hpp"
#include "geometry/detector_map.hpp"
#include "geometry/validate.hpp"

namespace strata::internal {
namespace {

/// The mean over the views of the box around a detector's corners, in the pixels of `upright`.
struct MeanBox {
  double left = 0, right = 0, top = 0, bottom = 0;
};

MeanBox mean_box(const ScanGeometry& measured, const ScanGeometry& upright) {
  MeanBox box;
  const auto views = static_cast<double>(measured.views.size());
  const double last_row = static_cast<double>(measured.detector.rows) - 0.5;
  const double last_column = static_cast<double>(measured.detector.columns) - 0.5;
  for (Index view = 0; view < count_of(measured.views); ++view) {
    const auto map = detector_map<double>(measured, upright, view);
    const std::array corners{map(-0.5, -0.5), map(-0.5, last_column), map(last_row, -0.5),
                             map(last_row, last_column)};
    const auto [left, right] = std::ranges::minmax(corners, {}, &Hit<double>::column);
    const auto [top, bottom] = std::ranges::minmax(corners, {}, &Hit<double>::row);
    box = {box.left + left.column / views, box.right + right.column / views, box.top + top.row / views,
           box.bottom + bottom.row / views};
  }
  return box;
}

bool fits_between_sources(const ScanGeometry& geometry, const Grid& grid) try {
  validate(geometry, grid);
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

UprightFrame::UprightFrame(const TrialGeometry& geometry, const CoarseViews& views)
    : views_(views), base_(geometry) {
  if (const auto upright = base_.orbit ? std::nullopt : upright_detector(base_.vectors))
    base_.vectors = upright->geometry;
  const ScanGeometry upright = uprighted(geometry);
  const MeanBox box = mean_box(geometry.geometry(), upright);
  const auto factor = static_cast<double>(views.factor);
  detector_ = {coarse_count(box.right - box.left, views.factor),
               coarse_count(box.bottom - box.top, views.factor)};
  across_ = ((box.left + box.right) / 2 - middle(upright.detector.columns)) / factor;
  down_ = ((box.top + box.bottom) / 2 - middle(upright.detector.rows)) / factor;
}

ScanGeometry UprightFrame::uprighted(const TrialGeometry& geometry) const {
  TrialGeometry upright = base_;
  for (Index view = 0; view < upright.view_count(); ++view)
    upright.poses[view] = {.angle = geometry.poses[view].angle};
  if (auto& orbit = upright.orbit) {
    orbit->detector_roll = orbit->detector_slant = 0;
    upright.height = geometry.height;
    if (geometry.height != base_.height)
      orbit->center_row += (geometry.height - base_.height) / base_.height_per_pixel();
    orbit->lamino_angle = geometry.orbit.value().lamino_angle;
    orbit->helix_pitch = geometry.orbit.value().helix_pitch;
  }
  return upright.geometry();
}

ScanGeometry UprightFrame::on_frame(ScanGeometry coarse) const {
  for (View& view : coarse.views) view.center = view.center + across_ * view.u + down_ * view.v;
  coarse.detector = detector_;
  return coarse;
}

Grid UprightFrame::grid(double widening) const {
  const CoarseViews all{base_.neighbour_order(), views_.measured, views_.factor};
  const ScanGeometry geometry = on_frame(all.geometry_from(uprighted(base_)));
  const Grid field = covering_grid(geometry, pixel_at_axis(geometry));
  const RotationAxis axis = rotation_axis(geometry);
  const View& view = geometry.views.front();
  const double distance = length(cross(view.source - axis.point, axis.direction)) / field.voxel;
  const double half_height = static_cast<double>(detector_.rows) / 2;
  for (;; widening *= 0.9) {
    // The outer rows of a cone see further along the axis on the far side of the object.
    const double width = widening * static_cast<double>(greater(field.nx, field.ny)) + 2;
    const double added_height =
        geometry.beam == Beam::cone && detector_.rows > 1 ? half_height * width / distance : 0;
    const auto side = [&](Index count, double cosine) {
      const double across = (widening - 1) * static_cast<double>(count) + 2;
      const double added = std::abs(cosine) > 0.9 ? added_height : across;
      return greater<Index>(1, count + 2 * std::llround(added / 2));
    };
    const Grid grid{side(field.nx, axis.direction.x), side(field.ny, axis.direction.y),
                    side(field.nz, axis.direction.z), field.voxel, axis.point + point_seen(geometry)};
    if (widening < 0.1) validate(geometry, grid);
    if (fits_between_sources(geometry, grid)) return grid;
  }
}

double UprightFrame::shared_band() const {
  const ScanGeometry geometry = uprighted(base_);
  const std::vector<Index> order = base_.neighbour_order();
  const auto ray = [&](Index place) {
    return unit(central_direction(geometry.beam, geometry.views[order[place]]));
  };
  double arc = 0;
  for (Index place = 1; place < count_of(order); ++place) arc += length(ray(place) - ray(place - 1));
  const double step = arc / static_cast<double>(greater<Index>(1, count_of(order) - 1));
  return 1 / greater(2., static_cast<double>(detector_.columns) * step);
}

}  // namespace strata::internal
