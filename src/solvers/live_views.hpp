// The views of a scan as they arrive, kept ready for back-projection into a volume or any slice.
#pragma once

#include <optional>

#include "kernels/common/view_store.hpp"
#include "operators/strided_array.hpp"
#include "solvers/row_filter.hpp"

namespace strata {

/// Pixel (r, c) lies at center + (c - (columns-1)/2) u + (r - (rows-1)/2) v.
struct SlicePlane {
  Vec3 center;
  Vec3 u;
  Vec3 v;
  Detector size;
};

/// Bad input is an InputError. Results are dense, and complete when a call returns.
class LiveViews {
 public:
  struct Destination {
    float* data;
    bool on_device;
  };

  LiveViews(Backend& backend, const ScanGeometry& geometry, const Grid& grid,
            std::optional<RowFilterSettings> filter, bool exact);
  LiveViews(const LiveViews&) = delete;
  LiveViews& operator=(const LiveViews&) = delete;
  ~LiveViews() = default;

  void upload(Index first_view, const StridedArray& views);
  void back(Destination volume);
  void back(const SlicePlane& plane, Destination slice);

 private:
  /// It may be wider than the measured one.
  const ScanGeometry& stored() const {
    return filter_settings_ ? filter_settings_->weights.geometry : geometry_;
  }
  /// Sets the maps of the views that are there, for a lattice in the grid's voxel coordinates.
  void map_lattice(Vec3 first, const std::array<Vec3, 3>& steps);
  /// Keeps the first `count` points.
  void back_into(Destination destination, Index first_plane, Extent lattice, Index count);
  float* work(Index floats);

  Backend& backend_;
  ScanGeometry geometry_;
  Grid grid_;
  std::optional<RowFilterSettings> filter_settings_;
  std::optional<RowFilter> filter_;
  std::unique_ptr<ViewStore> store_;
  std::vector<PixelMap<double>> grid_maps_;
  std::vector<PixelMap<float>> maps_;
  std::vector<bool> is_there_;
  Buffer<float> work_;
  Tally non_finite_;
};

}  // namespace strata
