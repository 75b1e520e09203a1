#include "stitch/blend.hpp"

#include <algorithm>

#include "core/threads.hpp"
#include "preprocess/lanczos.hpp"

namespace strata::internal {
namespace {

/// Reads an axis of `count` samples, whose first lies at `first`, at whole places. Its ends are repeated.
class AxisTaps {
 public:
  AxisTaps(double first, Index count) : count_(count), start_(static_cast<Index>(std::floor(-first))) {
    inside_ = Range{0, count}.shifted(std::llround(first));
    if (const double fraction = -first - std::floor(-first); fraction > 0) {
      const auto sharp = lanczos_weights(fraction);
      weights_.assign(sharp.begin(), sharp.end());
      start_ -= kLanczosReach - 1;
    }
  }

  /// The places that the axis covers.
  Range inside() const { return inside_; }
  Index first_sample(Index place) const { return clamped<Index>(place + start_, 0, count_ - 1); }

  /// Calls `visit(sample, weight)`.
  template <class Visit>
  void for_each(Index place, Visit visit) const {
    for (Index tap = 0; tap < count_of(weights_); ++tap) visit(first_sample(place + tap), weights_[tap]);
  }

 private:
  Index count_;
  Index start_;
  Range inside_;
  std::vector<float> weights_{1};
};

void add_scaled(std::span<float> sum, const float* values, float factor) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * values[i];
}

/// It rises smoothly from 0 to 1 in the middle three fifths of an overlap, so that the worst slices of both
/// steps count for nothing.
double fade_in(double z, double start, double end) {
  if (end <= start) return z > start ? 1 : 0;
  const double share = clamped(((z - start) / (end - start) - 0.2) / 0.6, 0., 1.);
  return share * share * (3 - 2 * share);
}

}  // namespace

StepBlender::StepBlender(std::vector<PlacedStep> steps, Extent result)
    : steps_(std::move(steps)), result_(result), held_(steps_.size()), weights_(result.plane_size()) {}

double StepBlender::weight_of(std::size_t step, Index z) const {
  const auto share_of_upper = [&](std::size_t upper) {
    const PlacedStep& lower = steps_[upper - 1];
    return fade_in(static_cast<double>(z) + 0.5, steps_[upper].first.z,
                   lower.first.z + static_cast<double>(lower.volume.extent().planes));
  };
  return (step > 0 ? share_of_upper(step) : 1) *
         (step + 1 < steps_.size() ? 1 - share_of_upper(step + 1) : 1);
}

const std::vector<float>& StepBlender::slice_of(std::size_t step, Index z) {
  constexpr Index kLargestRead = Index{1} << 30;
  auto& held = held_[step];
  if (held.contains(z)) return held.at(z);
  const VolumeInput& volume = steps_[step].volume;
  const Index length = volume.chunk(kLargestRead);
  const Index size = volume.extent().plane_size();
  const Range slices{z, lesser((z / length + 1) * length, volume.extent().planes)};
  std::vector<float> values(slices.size() * size);
  volume.read(slices, values.data());
  if (slices.size() == 1) return held[z] = std::move(values);
  for (Index i = 0; i < slices.size(); ++i)
    held.try_emplace(z + i, &values[i * size], &values[i * size] + size);
  return held.at(z);
}

std::vector<float> StepBlender::at_height(std::size_t step, Index z) {
  const Extent extent = steps_[step].volume.extent();
  const AxisTaps taps(steps_[step].first.z, extent.planes);
  held_[step].erase(held_[step].begin(), held_[step].lower_bound(taps.first_sample(z)));
  std::vector<float> values(extent.plane_size());
  taps.for_each(z, [&](Index slice, float weight) {
    const float* from = slice_of(step, slice).data();
    parallel_for_ranges(count_of(values), sizeof(float), [&](Range share) {
      add_scaled(std::span(values).subspan(share.first, share.size()), from + share.first, weight);
    });
  });
  return values;
}

void StepBlender::make_slice(Index z, std::span<float> values) {
  // A step that has faded out still fills the voxels that the other does not cover.
  constexpr double kLeastWeight = 1e-9;
  std::ranges::fill(values, 0);
  std::ranges::fill(weights_, 0);
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    const Vec3 first = steps_[step].first;
    const Extent extent = steps_[step].volume.extent();
    if (!AxisTaps(first.z, extent.planes).inside().contains(z)) {
      held_[step].clear();
      continue;
    }
    const auto weight = static_cast<float>(greater(weight_of(step, z), kLeastWeight));
    const std::vector<float> slice = at_height(step, z);
    const AxisTaps down(first.y, extent.rows);
    const AxisTaps across(first.x, extent.columns);
    const Range rows = intersection(down.inside(), {0, result_.rows});
    const Range columns = intersection(across.inside(), {0, result_.columns});
    parallel_for_ranges(rows.size(), bytes_of<float>(kLanczosTaps * extent.columns), [&](Range share) {
      std::vector<float> row(extent.columns);
      for (Index y = rows.first + share.first; y < rows.first + share.end; ++y) {
        std::ranges::fill(row, 0);
        down.for_each(y, [&](Index from, float tap) { add_scaled(row, &slice[from * extent.columns], tap); });
        for (Index x = columns.first; x < columns.end; ++x) {
          float value = 0;
          across.for_each(x, [&](Index from, float tap) { value += tap * row[from]; });
          // This is the weighted mean so far, which stays exact where only one step counts.
          const Index voxel = y * result_.columns + x;
          weights_[voxel] += weight;
          const float part = weight / weights_[voxel];
          values[voxel] = (1 - part) * values[voxel] + part * value;
        }
      }
    });
  }
}

}  // namespace strata::internal
