// Floats in memory that somebody else owns, with gaps between their rows and planes.
#pragma once

#include "kernels/common/backend.hpp"

namespace strata {

struct StridedArray {
  const float* data = nullptr;
  Extent extent;
  bool on_device = false;
  Index row_pitch = extent.columns;
  Index plane_pitch = extent.rows * row_pitch;

  bool is_dense() const {
    return has_dense_planes() && (extent.planes == 1 || plane_pitch == extent.plane_size());
  }
  StridedArray part(Range planes, Range rows, Range columns) const {
    return {data + planes.first * plane_pitch + rows.first * row_pitch + columns.first,
            {planes.size(), rows.size(), columns.size()},
            on_device,
            row_pitch,
            plane_pitch};
  }
  StridedArray part(Range planes, Range rows) const { return part(planes, rows, {0, extent.columns}); }
  StridedArray part(Range planes) const { return part(planes, {0, extent.rows}); }

  /// To a dense array anywhere, in the order of `queue`.
  void copy_to(Queue& queue, float* to) const;
  /// To a dense array on the host, which is complete when it returns.
  void copy_to_host(Queue& queue, float* to) const;

 private:
  bool has_dense_planes() const { return extent.rows == 1 || row_pitch == extent.columns; }
};

}  // namespace strata
