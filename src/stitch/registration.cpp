#include "stitch/registration.hpp"

#include <algorithm>
#include <map>

#include "core/threads.hpp"

namespace strata::internal {
namespace {

/// Along z, y and x.
using Triple = std::array<Index, 3>;
using VoxelBox = std::array<Range, 3>;

Triple sides_of(Extent extent) { return {extent.planes, extent.rows, extent.columns}; }

/// A part of a volume. Its box is in the voxels of the lower volume, by the stated offset.
struct Patch {
  VoxelBox box;
  std::vector<float> values;

  explicit Patch(const VoxelBox& within) : box(within), values(extent().size()) {}

  Extent extent() const { return {box[0].size(), box[1].size(), box[2].size()}; }
  Index offset(const Triple& at) const {
    return extent().offset(at[0] - box[0].first, at[1] - box[1].first, at[2] - box[2].first);
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (Index z = box[0].first; z < box[0].end; ++z) {
      for (Index y = box[1].first; y < box[1].end; ++y) {
        for (Index x = box[2].first; x < box[2].end; ++x) visit(Triple{z, y, x}, values[offset({z, y, x})]);
      }
    }
  }
};

/// The part of `box` that a volume holds, whose first voxel is at `first`.
Patch read_patch(const VolumeInput& volume, const Triple& first, VoxelBox box) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    box.at(axis) =
        intersection(box.at(axis), Range{0, sides_of(volume.extent()).at(axis)}.shifted(first.at(axis)));
  Patch patch(box);
  const Extent rows{box[0].size(), box[1].size(), volume.extent().columns};
  if (patch.values.empty()) return patch;
  std::vector<float> samples(rows.size());
  volume.slices->read(box[0].shifted(-first[0]), box[1].shifted(-first[1]), samples.data());
  patch.for_each([&](const Triple& at, float& value) {
    value = samples[rows.offset(at[0] - box[0].first, at[1] - box[1].first, at[2] - first[2])];
  });
  return patch;
}

/// Applies `weights` along an axis, wherever all of them lie within the patch.
Patch filtered(const Patch& patch, std::size_t axis, const std::vector<float>& weights) {
  VoxelBox box = patch.box;
  box.at(axis).end -= count_of(weights) - 1;
  Patch result(box);
  result.for_each([&](Triple at, float& value) {
    for (const float weight : weights) {
      value += weight * patch.values[patch.offset(at)];
      ++at.at(axis);
    }
  });
  return result;
}

/// Sums boxes of `factor` voxels each way. They begin at the multiples of that, so that two patches stay in
/// step.
Patch coarser(const Patch& patch, const Triple& factor) {
  VoxelBox box;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto below = [&](Index place) {
      return static_cast<Index>(
          std::floor(static_cast<double>(place) / static_cast<double>(factor.at(axis))));
    };
    box.at(axis) = {below(patch.box.at(axis).first + factor.at(axis) - 1), below(patch.box.at(axis).end)};
  }
  Patch result(box);
  result.for_each([&](const Triple& at, float& value) {
    for (Index i = 0; i < factor[0] * factor[1] * factor[2]; ++i) {
      value += patch.values[patch.offset({at[0] * factor[0] + i / factor[2] / factor[1],
                                          at[1] * factor[1] + i / factor[2] % factor[1],
                                          at[2] * factor[2] + i % factor[2]})];
    }
  });
  return result;
}

/// The normalised correlation of `lower` with `upper` moved by `shift`, or -1 if too little of them meets.
double correlation(const Patch& lower, const Patch& upper, const Triple& shift, Index least_slices) {
  VoxelBox common;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    common.at(axis) = intersection(lower.box.at(axis), upper.box.at(axis).shifted(shift.at(axis)));
    const Index least =
        axis == 0 ? least_slices : divide_up(lesser(lower.box.at(axis).size(), upper.box.at(axis).size()), 2);
    if (common.at(axis).size() < greater<Index>(least, 1)) return -1;
  }
  double products = 0;
  double squares_below = 0;
  double squares_above = 0;
  for (Index z = common[0].first; z < common[0].end; ++z) {
    for (Index y = common[1].first; y < common[1].end; ++y) {
      const float* below = &lower.values[lower.offset({z, y, common[2].first})];
      const float* above =
          &upper.values[upper.offset({z - shift[0], y - shift[1], common[2].first - shift[2]})];
      for (Index x = 0; x < common[2].size(); ++x) {
        products += double{below[x]} * above[x];
        squares_below += double{below[x]} * below[x];
        squares_above += double{above[x]} * above[x];
      }
    }
  }
  const double result = products / std::sqrt(squares_below * squares_above);
  return std::isfinite(result) ? result : -1;
}

/// Remembers the correlations that it has worked out.
class Matcher {
 public:
  Matcher(Patch lower, Patch upper, Index least_slices)
      : lower_(std::move(lower)), upper_(std::move(upper)), least_slices_(least_slices) {}

  double at(const Triple& shift) const { return known_.at(shift); }

  /// The best shift within `reach` of `middle`.
  Triple best_around(const Triple& middle, const Triple& reach) {
    std::vector<Triple> shifts;
    Patch({Range{-reach[0], reach[0] + 1}.shifted(middle[0]),
           Range{-reach[1], reach[1] + 1}.shifted(middle[1]),
           Range{-reach[2], reach[2] + 1}.shifted(middle[2])})
        .for_each([&](const Triple& shift, float /*unused*/) { shifts.push_back(shift); });
    std::vector<double> values(shifts.size());
    parallel_for_each(count_of(shifts), [&](Index i) {
      values[i] =
          known_.contains(shifts[i]) ? at(shifts[i]) : correlation(lower_, upper_, shifts[i], least_slices_);
    });
    for (std::size_t i = 0; i < shifts.size(); ++i) known_[shifts[i]] = values[i];
    const Triple best = shifts[std::ranges::max_element(values) - values.begin()];
    return at(best) > at(middle) ? best : middle;
  }

 private:
  Patch lower_;
  Patch upper_;
  Index least_slices_;
  std::map<Triple, double> known_;
};

/// The rows and columns, among those of `common`, in which the lower volume changes most between its first
/// and last slice.
VoxelBox busiest_window(const VolumeInput& lower, VoxelBox common) {
  constexpr Index kSide = 192;
  constexpr Index kCell = 8;  // noise averages out in a cell
  if (common[1].size() <= kSide && common[2].size() <= kSide) return common;
  const auto slice_at = [&](Index z) {
    return coarser(read_patch(lower, {}, {Range{z, z + 1}, common[1], common[2]}), {1, kCell, kCell});
  };
  const Patch first = slice_at(common[0].first);
  const Patch last = slice_at(common[0].end - 1);
  std::pair<double, VoxelBox> best{-1, common};
  for_each_piece(common[1], kSide / 2, [&](Range rows) {
    for_each_piece(common[2], kSide / 2, [&](Range columns) {
      const auto window = [&](Range piece, Range all) {
        const Index end = lesser(piece.first + kSide, all.end);
        return intersection({end - kSide, end}, all);
      };
      const VoxelBox box{common[0], window(rows, common[1]), window(columns, common[2])};
      double change = 0;
      for (Index y = greater(box[1].first / kCell, first.box[1].first); y < box[1].end / kCell; ++y) {
        for (Index x = greater(box[2].first / kCell, first.box[2].first); x < box[2].end / kCell; ++x) {
          const Index cell = first.offset({first.box[0].first, y, x});
          change += std::pow(double{last.values[cell]} - first.values[cell], 2);
        }
      }
      if (change > best.first) best = {change, box};
    });
  });
  return best.second;
}

/// The coarsest search that is still thorough, and takes no more than about a second.
Triple coarse_factors(Extent patch, Index overlap, Index search) {
  constexpr double kMostProducts = 5e8;
  constexpr Index kLeastSide = 6;
  for (Index factor = 1;; ++factor) {
    const auto within = [&](Index side) { return clamped<Index>(side / kLeastSide, 1, factor); };
    const Triple factors{within(overlap), within(patch.rows), within(patch.columns)};
    auto products = static_cast<double>(patch.size());
    for (const Index each : factors)
      products *= static_cast<double>(2 * divide_up(search, each) + 1) / static_cast<double>(each);
    if (products <= kMostProducts || factor >= search) return factors;
  }
}

}  // namespace

Registration register_steps(const VolumeInput& lower, const VolumeInput& upper, Vec3 stated, Index search) {
  constexpr Index kMostSlices = 64;
  constexpr Index kSlicesForSmoothing = 10;
  constexpr Index kLeastSlices = 3;
  constexpr double kLeastCorrelation = 0.15;
  const Triple first{std::llround(stated.z), std::llround(stated.y), std::llround(stated.x)};
  VoxelBox common;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    common.at(axis) = intersection({0, sides_of(lower.extent()).at(axis)},
                                   Range{0, sides_of(upper.extent()).at(axis)}.shifted(first.at(axis)));
    if (common.at(axis).empty()) return {stated, 0, "they do not overlap"};
  }
  // The slices at the end of a volume are its worst, above all in a cone beam.
  const Index overlap = common[0].size();
  const Index spoiled = overlap / 8;
  const Index middle = common[0].first + overlap / 2;
  common[0] = intersection(common[0], Range{0, kMostSlices}.shifted(middle - kMostSlices / 2));
  VoxelBox box = busiest_window(lower, common);
  for (Range& range : box) range = {range.first - search, range.end + search};
  const auto changes_in = [&](const VolumeInput& volume, const Triple& place, Range sound) {
    Patch patch =
        filtered(read_patch(volume, place, {intersection(box[0], sound), box[1], box[2]}), 0, {-1, 1});
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if ((axis == 0 ? overlap : common.at(axis).size()) >= kSlicesForSmoothing)
        patch = filtered(patch, axis, {1, 2, 1});
    }
    return patch;
  };
  Patch below = changes_in(lower, {}, {0, lower.extent().planes - spoiled});
  Patch above = changes_in(upper, first, Range{spoiled, upper.extent().planes}.shifted(first[0]));

  const Triple factors = coarse_factors(below.extent(), overlap, search);
  Triple best = Matcher(coarser(below, factors), coarser(above, factors), divide_up(kLeastSlices, factors[0]))
                    .best_around({}, {divide_up(search, factors[0]), divide_up(search, factors[1]),
                                      divide_up(search, factors[2])});
  for (std::size_t axis = 0; axis < 3; ++axis) best.at(axis) *= factors.at(axis);
  Matcher fine(std::move(below), std::move(above), kLeastSlices - 1);
  for (Triple next; (next = fine.best_around(best, {1, 1, 1})) != best;) best = next;
  if (fine.at(best) < kLeastCorrelation)
    return {stated, greater(fine.at(best), 0.),
            "their overlap shows too little that changes along z and is in both"};
  if (std::ranges::any_of(best, [&](Index shift) { return std::abs(shift) > search; }))
    return {stated, fine.at(best), "they match best beyond the search"};

  // A parabola through the peak gives the fraction. A slight one is not worth the blur of interpolating.
  constexpr double kLeastFraction = 0.1;
  std::array<double, 3> found{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto beside = [&](Index step) {
      Triple shift = best;
      shift.at(axis) += step;
      return fine.at(shift);
    };
    const double fraction = (beside(1) - beside(-1)) / (4 * beside(0) - 2 * beside(1) - 2 * beside(-1));
    const bool counts = lesser(beside(1), beside(-1)) > -1 && std::abs(fraction) >= kLeastFraction;
    found.at(axis) = static_cast<double>(first.at(axis) + best.at(axis)) + (counts ? fraction : 0);
  }
  return {{found[2], found[1], found[0]}, fine.at(best)};
}

}  // namespace strata::internal
