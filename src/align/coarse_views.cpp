#include "align/coarse_views.hpp"

#include "formats/frames.hpp"

namespace strata::internal {
namespace {

/// Decimates one axis of `from` by `factor`, to `count` samples with the same middle.
void decimate_axis(Backend& backend, const float* from, Extent extent, bool along_rows, Index factor,
                   Index count, float* to) {
  const auto width = static_cast<double>(factor);
  const double centre = middle(along_rows ? extent.columns : extent.rows) - middle(count) * width;
  const auto first = static_cast<int>(std::floor(centre - 2 * width)) + 1;
  std::vector<float> weights(4 * factor);
  for (int tap = 0; tap < count_of(weights); ++tap)
    weights[tap] =
        cubic_spline(static_cast<float>((first + tap - centre) / width)) / static_cast<float>(width);
  const Buffer<float> held(backend, weights);
  backend.run(Decimate{from, extent, to, held.data(), static_cast<int>(weights.size()), first,
                       static_cast<int>(factor), along_rows},
              {extent.planes, along_rows ? extent.rows : count, along_rows ? count : extent.columns});
  backend.synchronize();
}

void decimate(Backend& backend, const float* from, Extent extent, Index factor, Extent coarse, float* to) {
  const Extent between{extent.planes, coarse.rows, extent.columns};
  Buffer<float> halfway(backend, between.size());
  decimate_axis(backend, from, extent, false, factor, coarse.rows, halfway.data());
  decimate_axis(backend, halfway.data(), between, true, factor, coarse.columns, to);
}

}  // namespace

Index coarse_count(double count, Index factor) {
  return greater<Index>(1, std::llround(count / static_cast<double>(factor)));
}

Extent CoarseViews::extent() const {
  return {count_of(numbers), coarse_count(static_cast<double>(measured.rows), factor),
          coarse_count(static_cast<double>(measured.columns), factor)};
}

ScanGeometry CoarseViews::geometry_from(const ScanGeometry& scan) const {
  ScanGeometry geometry{scan.beam, {extent().columns, extent().rows}, {}};
  const auto scale = static_cast<double>(factor);
  for (const Index number : numbers) {
    const View& view = scan.views[number];
    geometry.views.push_back({view.source, view.center, scale * view.u, scale * view.v});
  }
  return geometry;
}

CoarseViews load_coarse_views(Backend& backend, const LoadViews& load, Range views, Detector measured,
                              Index factor, Index piece_bytes) {
  CoarseViews coarse{indices_of(views), measured, factor};
  const Extent extent = coarse.extent();
  coarse.images = {backend, extent.size()};
  const auto length = greater<Index>(1, piece_bytes / bytes_of<float>(measured.rows * measured.columns));
  for_each_piece(views, length, [&](Range some) {
    Array piece(backend, {some.size(), measured.rows, measured.columns}, Place::compute);
    load(some, piece);
    decimate(backend, piece.resident(piece.whole()), piece.extent(), factor, extent,
             coarse.images.data() + (some.first - views.first) * extent.plane_size());
  });
  return coarse;
}

CoarseViews halved(Backend& backend, const CoarseViews& views) {
  CoarseViews coarse{views.numbers, views.measured, 2 * views.factor};
  coarse.images = {backend, coarse.extent().size()};
  decimate(backend, views.images.data(), views.extent(), 2, coarse.extent(), coarse.images.data());
  return coarse;
}

CoarseViews SmallViews::on(Backend& backend, std::vector<Index> numbers) const {
  std::vector<float> picked;
  for (const Index view : numbers) picked.insert(picked.end(), of(view), of(view) + extent.plane_size());
  return {std::move(numbers), measured, factor, {backend, picked}};
}

}  // namespace strata::internal
