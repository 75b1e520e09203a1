// The rotate-and-sum pair. The rotated slice is never stored: each of its pixels is interpolated where it is
// summed. A site serves kRotatedLevels levels, which share their weights.
#pragma once

#include "kernels/common/interpolation.hpp"
#include "kernels/common/sink.hpp"
#include "kernels/common/slicewise.hpp"

namespace strata {

inline constexpr int kRotatedLevels = 8;

/// Sums for some levels, of samples that are interpolated between the rows of a stack.
class LevelSums {
 public:
  STRATA_PORTABLE LevelSums(const SlicewiseInput& input, Index group)
      : first_(group * kRotatedLevels),
        count_(static_cast<int>(lesser<Index>(kRotatedLevels, input.levels - first_))) {
    const ImageStack& stack = input.stack;
    for (int i = 0; i < kRotatedLevels; ++i) {
      const LevelMap::Taps taps = input.level_map.taps(first_ + i);
      for (int side = 0; side < 2; ++side) {
        const bool held = stack.rows.contains(taps.row + side);
        rows_[side][i] = stack.data + (held ? (taps.row + side - stack.rows.first) * stack.row_stride : 0);
        shares_[side][i] = !held ? 0 : side == 0 ? 1 - taps.fraction : taps.fraction;
      }
      between_rows_ = between_rows_ || shares_[1][i] > 0;
    }
  }

  STRATA_PORTABLE void add(Index offset, float weight) {
    for (int i = 0; i < kRotatedLevels; ++i) sums_[0][i] += weight * rows_[0][i][offset];
    if (!between_rows_) return;
    for (int i = 0; i < kRotatedLevels; ++i) sums_[1][i] += weight * rows_[1][i][offset];
  }

  STRATA_PORTABLE void store(const Sink& sink, Index offset, float factor) const {
    for (int i = 0; i < kRotatedLevels; ++i) {
      if (i < count_)
        sink.add(first_ + i, offset, factor * (shares_[0][i] * sums_[0][i] + shares_[1][i] * sums_[1][i]));
    }
  }

 private:
  Index first_;
  int count_;
  bool between_rows_ = false;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is host-only
  const float* rows_[2][kRotatedLevels] = {};
  float shares_[2][kRotatedLevels] = {};
  float sums_[2][kRotatedLevels] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// A site is (group of rows, view, column). The input's layers are y.
template <int Taps>
struct RotateAndSum {
  SlicewiseInput input;
  const SliceLine* views;
  Sink sink;
  float voxel;

  STRATA_PORTABLE void operator()(Site site) const {
    const ImageStack& slices = input.stack;
    const SliceLine view = views[site.row];
    const auto nx = static_cast<float>(slices.width);
    const auto ny = static_cast<float>(slices.layers.end);
    // The rotated slice has pixels a voxel apart along the beam, centred as the longer side's are.
    const float per_voxel = std::sqrt(view.per_p * view.per_p + view.per_q * view.per_q);
    const float across_x = view.per_p / per_voxel;
    const float across_y = view.per_q / per_voxel;
    const float aside =
        (static_cast<float>(site.column) - view.position((nx - 1) / 2, (ny - 1) / 2)) / per_voxel;
    const float back = (greater(nx, ny) - 1) / 2;
    const float x = (nx - 1) / 2 + aside * across_x + back * across_y;
    const float y = (ny - 1) / 2 + aside * across_y - back * across_x;
    const Index reach = slices.width + slices.layers.end;
    const Range steps = steps_between(
        y + static_cast<float>(-reach) * across_x, across_x, -2, ny + 1,
        steps_between(x + static_cast<float>(reach) * across_y, -across_y, -2, nx + 1, {0, 3 * reach}));
    LevelSums sums(input, site.plane);
    for (auto step = static_cast<int>(steps.first - reach); step < steps.end - reach; ++step) {
      const Interpolation<Taps> along_x(x - static_cast<float>(step) * across_y);
      const Interpolation<Taps> along_y(y + static_cast<float>(step) * across_x);
      for (int j = 0; j < Taps; ++j) {
        for (int i = 0; i < Taps; ++i) {
          if (slices.layers.contains(along_y.first + j) && Range{0, slices.width}.contains(along_x.first + i))
            sums.add((along_y.first + j) * slices.layer_stride + along_x.first + i,
                     along_y.weights[j] * along_x.weights[i]);
        }
      }
    }
    sums.store(sink, sink.offset_of(site.row, site.column), voxel);
  }
};

/// A view smeared along the beam is the same in each row, so turning it back interpolates along one axis
/// only. A site is (group of slices, y, x).
template <int Taps>
struct SmearAndRotateBack {
  SlicewiseInput input;
  const SliceLine* views;
  Sink sink;

  STRATA_PORTABLE void operator()(Site site) const {
    const ImageStack& scan = input.stack;
    LevelSums sums(input, site.plane);
    for (Index view = 0; view < scan.layers.end; ++view) {
      const Interpolation<Taps> along(
          views[view].position(static_cast<float>(site.column), static_cast<float>(site.row)));
      for (int i = 0; i < Taps; ++i) {
        if (Range{0, scan.width}.contains(along.first + i))
          sums.add(view * scan.layer_stride + along.first + i, views[view].gain * along.weights[i]);
      }
    }
    sums.store(sink, sink.offset_of(site.row, site.column), 1);
  }
};

}  // namespace strata
