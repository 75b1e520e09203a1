#include "diagnose/defects.hpp"

#include <numbers>

#include "core/error.hpp"
#include "core/statistics.hpp"
#include "core/threads.hpp"
#include "preprocess/blocks.hpp"
#include "preprocess/mean_frame.hpp"

namespace strata::internal {
namespace {

constexpr Index kWidestCluster = 8;
constexpr Index kDefectViews = 12;

bool stands_out(const Surround& surround, float least) {
  return surround.prominence(1, least) > 0 || surround.prominence(-1, least) > 0;
}

/// Calls `found(surround)` in parallel for each pixel in `rows` of an image that stands out by over `least`.
/// A surround that has no row above or below could not tell a cluster from an upright edge.
template <class Found>
void for_each_outlier(const float* image, Extent extent, Range rows, float least, Found found) {
  parallel_for_each(rows.size(), [&](Index line) {
    for (Index column = 0; column < extent.columns; ++column) {
      for (Index radius = 1; radius <= kWidestCluster && radius < extent.rows; radius *= 2) {
        const Surround surround{image, extent, rows.first + line, column, radius};
        if (!stands_out(surround, least)) continue;
        found(surround);
        break;
      }
    }
  });
}

/// Marks the pixels that get under half or over twice the light of a surround that is in the beam.
void mark_from_flat(const Scan& scan, DefectMarks& marks) {
  constexpr Index kBufferBytes = Index{1} << 27;
  constexpr float kLeastLight = 0.15F;
  const Extent extent{1, scan.extent().rows, scan.extent().columns};
  CorrectedViews flat{
      extent, mean_frame(*scan.flats.front().frames, Reference::flat, {0, extent.rows}, kBufferBytes)};
  if (scan.darks) {
    std::ranges::transform(flat.values,
                           mean_frame(*scan.darks, Reference::dark, {0, extent.rows}, kBufferBytes),
                           flat.values.begin(), std::minus());
  }
  for (float& value : flat.values) value = std::isfinite(value) ? value : 0;
  const auto level = static_cast<float>(quantile(some_values(flat), 0.9));
  if (!(level > 0)) return;
  for (float& value : flat.values) value = std::log(greater(value / level, 1e-3F));
  const auto least = static_cast<float>(greater(std::numbers::ln2, 8 * noise_of(flat)));
  for_each_outlier(flat.values.data(), extent, {0, extent.rows}, least, [&](const Surround& surround) {
    if (surround.median() > std::log(kLeastLight)) marks[extent.offset(0, surround.row, surround.column)] = 1;
  });
}

/// Marks the pixels of `rows` that are finite in none of `views`.
void mark_non_finite(const FrameStack& frames, std::span<const Range> views, Range rows, DefectMarks& marks) {
  std::vector<float> samples(rows.size() * frames.extent.columns);
  std::vector<bool> has_value(samples.size());
  for (const Range& view : views) {
    frames.read(view, rows, samples.data());
    for (std::size_t i = 0; i < samples.size(); ++i) has_value[i] = has_value[i] || std::isfinite(samples[i]);
  }
  for (Index i = 0; i < count_of(samples); ++i) {
    if (!has_value[i]) marks[rows.first * frames.extent.columns + i] = 1;
  }
}

/// Whether a pixel varies far less from view to view than its surround does, and than the noise.
bool is_stuck(const CorrectedViews& views, Surround surround, double noise) {
  const Index count = views.extent.planes;
  const auto own = tabulate(count, [&](Index view) { return views.at(view, surround.row, surround.column); });
  const auto usual = tabulate(count, [&](Index view) {
    surround.frame = views.frame(view);
    return surround.median();
  });
  return robust_deviation(own) < lesser(robust_deviation(usual), noise) / 5;
}

/// Whether a pixel stands out by over `least` in most views.
bool stays_out(const CorrectedViews& views, Surround surround, double least) {
  const Index count = views.extent.planes;
  // The object's own edges hide a defect from a wide surround in some views.
  Index clear = 0;
  for (Index view = 0; view < count; ++view) {
    surround.frame = views.frame(view);
    clear += stands_out(surround, static_cast<float>(least)) ? 1 : 0;
  }
  return 4 * clear >= 3 * count;
}

void mark_from_views(const ScanSampler& sampler, const Corrections& corrections,
                     const AxisDistance& from_axis, DefectMarks& marks) {
  constexpr Index kBandRows = 256;
  const Extent extent = sampler.extent();
  const std::vector<Range> views = sampler.spread_views(kDefectViews);
  const double contrast = contrast_of(sampler.read_coarse(corrections, sampler.spread_views(2), 128));
  for_each_piece({0, extent.rows}, kBandRows, [&](Range rows) {
    const Range wider = with_margin(rows, kWidestCluster, extent.rows);
    const CorrectedViews band = sampler.read(corrections, views, wider);
    if (band.repairs[kUnfillable] > 0) mark_non_finite(*sampler.scan().projections, views, rows, marks);
    if (count_of(views) < kDefectViews) return;
    CorrectedViews mean{{1, wider.size(), extent.columns}, std::vector<float>(band.extent.plane_size())};
    for (Index view = 0; view < kDefectViews; ++view) {
      std::transform(mean.values.begin(), mean.values.end(), band.frame(view), mean.values.begin(),
                     [](float sum, float value) { return sum + value / kDefectViews; });
    }
    // Fainter ones are left to the removal of rings.
    const double least = greater(8 * noise_of(mean), 0.05 * contrast);
    if (!(least > 0)) return;
    const double noise = noise_of(band);
    const auto found = [&](const Surround& surround) {
      const Index row = wider.first + surround.row;
      // A detail of the object may stay in one place near the axis, and a faint one anywhere on a round rim.
      const bool may_be_object = from_axis(row, surround.column) < 1.5 * kWidestCluster ||
                                 !stands_out(surround, static_cast<float>(0.25 * contrast));
      if ((!may_be_object || is_stuck(band, surround, noise)) && stays_out(band, surround, least / 2))
        marks[extent.offset(0, row, surround.column)] = 1;
    };
    for_each_outlier(mean.values.data(), mean.extent, rows.shifted(-wider.first), static_cast<float>(least),
                     found);
  });
}

/// The steps from a pixel to the nearest good one along a row, a column or a diagonal, or `most` + 1.
Index steps_to_good(const DefectMarks& marks, Extent extent, Index row, Index column, Index most) {
  for (Index steps = 1; steps <= most; ++steps) {
    for (const Index r : {row - steps, row, row + steps}) {
      for (const Index c : {column - steps, column, column + steps}) {
        if (Range{0, extent.rows}.contains(r) && Range{0, extent.columns}.contains(c) &&
            marks[extent.offset(0, r, c)] == 0)
          return steps;
      }
    }
  }
  return most + 1;
}

}  // namespace

DefectMarks find_defects(const ScanSampler& sampler, const Corrections& corrections,
                         const AxisDistance& from_axis) {
  DefectMarks marks(sampler.extent().plane_size());
  if (corrections.values == Values::counts && !sampler.scan().flats.empty())
    mark_from_flat(sampler.scan(), marks);
  mark_from_views(sampler, corrections, from_axis, marks);
  return marks;
}

DefectMarks read_defects(const Frames& image, const FrameSelection& pick) {
  const Extent whole = image->extent;
  std::vector<float> values(whole.plane_size());
  image->read({0, 1}, {0, whole.rows}, values.data());
  if (2 * std::ranges::count(values, 0.F) <= count_of(values)) {
    throw InputError(
        "{} marks half or more of the detector as defective. Give <<defects>> an image that is 0 for the "
        "good pixels",
        image->label);
  }
  DefectMarks marks;
  for (const Index row : pick.rows) {
    for (Index column = pick.columns.first; column < pick.columns.end; ++column)
      marks.push_back(values[whole.offset(0, row, column)] == 0 ? 0 : 1);
  }
  return marks;
}

std::shared_ptr<const DefectMap> defect_map_of(DefectMarks marks, Index columns) {
  constexpr Index kDeepest = 32;
  const Extent extent{1, count_of(marks) / columns, columns};
  Index depth = 0;
  for (Index pixel = 0; pixel < count_of(marks) && depth <= kDeepest; ++pixel) {
    if (marks[pixel] != 0)
      depth = greater(depth, steps_to_good(marks, extent, pixel / columns, pixel % columns, kDeepest));
  }
  if (depth == 0) return nullptr;
  if (depth > kDeepest) {
    throw InputError(
        "some <<defects>> have no good pixel within {}, and cannot be filled. Crop them away with <<rows>> "
        "or <<columns>>",
        kDeepest);
  }
  // This reaches across a patch from either of its sides.
  const Index reach = 2 * depth;
  return std::make_shared<const DefectMap>(DefectMap{std::move(marks), reach});
}

}  // namespace strata::internal
