#include "preprocess/metal_trace.hpp"

#include <algorithm>

#include "geometry/shadow.hpp"
#include "io/transfer.hpp"

namespace strata::internal {
namespace {

/// The hull of the slices with metal whose trace may reach `rows`.
Range slices_seen(const Metal& metal, const ScanGeometry& geometry, Range rows) {
  constexpr Index kSlicesAtOnce = 8;
  constexpr Index kTraceMargin = 2;
  const auto maps = pixel_maps(geometry, metal.grid);
  Range seen;
  for_each_piece({0, metal.grid.nz}, kSlicesAtOnce, [&](Range slices) {
    if (metal.within(slices).empty()) return;
    const Range wider{slices.first - kTraceMargin, slices.end + kTraceMargin};
    if (!intersection(shadow_rows(maps, geometry.detector, metal.grid, wider), rows).empty())
      seen = hull(seen, slices);
  });
  return seen;
}

}  // namespace

std::span<const MetalVoxel> Metal::within(Range slices) const {
  const auto from = [&](Index slice) {
    return std::ranges::partition_point(voxels, [&](const MetalVoxel& voxel) { return voxel.z < slice; });
  };
  return {from(slices.first), from(slices.end)};
}

void remove_metal(const Metal& metal, const ScanGeometry& geometry, std::span<const Range> views, Range rows,
                  Index spare_bytes, Backend& backend, Array& scan) {
  const Extent extent = scan.extent();
  if (extent.size() == 0) return;
  const std::span voxels = metal.within(slices_seen(metal, geometry, rows));
  if (voxels.empty()) return;
  std::vector<PixelMap<float>> maps;
  for (const Range& some : views) {
    for (Index view = some.first; view < some.end; ++view)
      maps.push_back(pixel_map<float>(geometry.beam, geometry.views[view], geometry.detector, metal.grid));
  }
  const Index share = lesser(spare_bytes / 4, 16 * kLargestPieceBytes);
  const auto lines = greater<Index>(share / bytes_of<float>(extent.columns), 1);
  const Extent most{clamped<Index>(lines / extent.rows, 1, extent.planes), lesser(lines, extent.rows),
                    extent.columns};
  Buffer<float> values(backend, most.size());
  Buffer<float> trace(backend, most.size());
  Buffer<PixelMap<float>> some_maps(backend, most.planes);
  Buffer<MetalVoxel> some_voxels(backend,
                                 clamped<Index>(share / bytes_of<MetalVoxel>(1), 1, count_of(voxels)));
  const auto remove_from = [&](Block block) {
    const Extent part = block.extent(extent.columns);
    fill(backend, trace.data(), part, 0);
    for_each_piece({0, count_of(voxels)}, some_voxels.size(), [&](Range some) {
      backend.copy(some_voxels.data(), &voxels[some.first], some.size());
      backend.run(MarkTrace{some_voxels.data(), some_maps.data(), block.rows.shifted(rows.first),
                            extent.columns, trace.data()},
                  {part.planes, 1, some.size()});
    });
    scan.read(backend, block, values.data());
    backend.run(FillMarkedColumns{{values.data(), part, part.columns}, trace.data(), part.plane_size()},
                part);
    scan.write(backend, block, values.data());
  };
  for_each_piece({0, extent.planes}, most.planes, [&](Range planes) {
    backend.copy(some_maps.data(), &maps[planes.first], planes.size());
    for_each_piece({0, extent.rows}, most.rows, [&](Range some) { remove_from({planes, some}); });
  });
  backend.synchronize();
}

void restore_metal(const Metal& metal, Range slices, float highest, std::span<float> values) {
  for (const MetalVoxel& voxel : metal.within(slices))
    values[metal.grid.extent().offset(voxel.z - slices.first, voxel.y, voxel.x)] =
        lesser(voxel.attenuation, highest);
}

}  // namespace strata::internal
