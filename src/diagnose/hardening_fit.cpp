#include "diagnose/hardening_fit.hpp"

#include <map>
#include <numeric>

#include "align/symmetric_matrix.hpp"
#include "core/statistics.hpp"
#include "io/picture.hpp"

namespace strata::internal {
namespace {

constexpr std::size_t kFittedPowers = 3;
using Powers = std::array<double, kFittedPowers>;

/// Calls `visit(voxel)` for the voxels of a slice within `reach` of one.
template <class Visit>
void for_each_near(Extent slice, Index voxel, Index reach, Visit visit) {
  const Range rows = intersection(Range{-reach, reach + 1}.shifted(voxel / slice.columns), {0, slice.rows});
  const Range columns =
      intersection(Range{-reach, reach + 1}.shifted(voxel % slice.columns), {0, slice.columns});
  for (Index row = rows.first; row < rows.end; ++row) {
    for (Index column = columns.first; column < columns.end; ++column) visit(slice.offset(0, row, column));
  }
}

/// The attenuation below which half of the slice's mass lies.
double main_level(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value <= 0; });
  std::ranges::sort(values);
  double below = -std::accumulate(values.begin(), values.end(), 0.) / 2;
  for (const double value : values) {
    if ((below += value) >= 0) return value;
  }
  return 0;
}

/// For each voxel, whether it is in the object and away from its edges.
std::vector<bool> interior_of(const CorrectedViews& slice) {
  const Extent extent = slice.extent;
  const auto smooth = tabulate(extent.size(), [&](Index voxel) {
    double sum = 0;
    for_each_near(extent, voxel, 1, [&](Index near) { sum += slice.values[near] / 9; });
    return sum;
  });
  const auto spans = tabulate(extent.size(), [&](Index voxel) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for_each_near(extent, voxel, 1, [&](Index near) {
      low = lesser(low, smooth[near]);
      high = greater(high, smooth[near]);
    });
    return high - low;
  });
  const double level = main_level(smooth);
  const auto is_matter = [&](Index voxel) { return smooth[voxel] > 0.3 * level; };
  std::vector<double> usual;
  for (Index voxel = 0; voxel < extent.size(); ++voxel) {
    if (is_matter(voxel)) usual.push_back(spans[voxel]);
  }
  const double steepest = clamped(6 * quantile(usual, 0.4), 0.01 * level, 0.3 * level);
  // A faint edge shows as a ridge of the spans.
  const double faintest = greater(2.5 * quantile(usual, 0.25), 0.015 * level);
  const auto is_ridge = [&](Index voxel, Index step) {
    const Index away = 3 * step;
    return voxel >= away && voxel + away < extent.size() &&
           spans[voxel] > greater(faintest, 1.6 * greater(spans[voxel - away], spans[voxel + away]));
  };
  std::vector<bool> interior(extent.size(), level > 0);
  for (Index voxel = 0; voxel < extent.size(); ++voxel) {
    if (!is_matter(voxel) || spans[voxel] > steepest || is_ridge(voxel, 1) || is_ridge(voxel, extent.columns))
      for_each_near(extent, voxel, 1, [&](Index near) { interior[near] = false; });
  }
  // Thin walls have no interior, and what is left of them is their blur.
  if (4 * std::count(interior.begin(), interior.end(), true) < count_of(usual))
    interior.assign(extent.size(), false);
  return interior;
}

std::vector<std::vector<Index>> regions_of(std::vector<bool> interior, Extent extent) {
  constexpr Index kFewestVoxels = 40;
  std::vector<std::vector<Index>> regions;
  for (Index seed = 0; seed < extent.size(); ++seed) {
    if (!interior[seed]) continue;
    interior[seed] = false;
    std::vector region{seed};
    for (std::size_t next = 0; next < region.size(); ++next) {
      for_each_near(extent, region[next], 1, [&](Index near) {
        if (interior[near]) region.push_back(near);
        interior[near] = false;
      });
    }
    if (count_of(region) >= kFewestVoxels) regions.push_back(std::move(region));
  }
  return regions;
}

/// A few neighbouring voxels of one region. Their mean has little noise, which would bias the fit.
struct SliceCell {
  Powers mean{};
  Powers departure{};  ///< from the region's mean
  double voxels = 0;
};

using PowerSlices = std::array<CorrectedViews, kFittedPowers>;

/// The regions are those of the slice that the polynomial with these `factors` gives.
std::vector<SliceCell> cells_of(const PowerSlices& slices, const std::vector<double>& factors) {
  const Extent extent = slices.front().extent;
  CorrectedViews corrected{extent, std::vector<float>(extent.size())};
  for (std::size_t power = 0; power < factors.size(); ++power) {
    for (Index voxel = 0; voxel < extent.size(); ++voxel)
      corrected.values[voxel] += static_cast<float>(factors[power]) * slices.at(power).values[voxel];
  }
  const auto side = greater<Index>(extent.columns / 20, 3);
  std::vector<SliceCell> cells;
  for (const std::vector<Index>& region : regions_of(interior_of(corrected), extent)) {
    std::map<std::pair<Index, Index>, SliceCell> own;
    Powers usual{};
    for (const Index voxel : region) {
      SliceCell& cell = own[{voxel / extent.columns / side, voxel % extent.columns / side}];
      cell.voxels += 1;
      for (std::size_t power = 0; power < kFittedPowers; ++power) {
        cell.mean.at(power) += slices.at(power).values[voxel];
        usual.at(power) += slices.at(power).values[voxel] / static_cast<double>(region.size());
      }
    }
    for (auto& [place, cell] : own) {
      for (std::size_t power = 0; power < kFittedPowers; ++power) {
        cell.mean.at(power) /= cell.voxels;
        cell.departure.at(power) = cell.mean.at(power) - usual.at(power);
      }
      cells.push_back(cell);
    }
  }
  return cells;
}

double combined(const Powers& values, const std::vector<double>& factors) {
  return std::inner_product(factors.begin(), factors.end(), values.begin(), 0.);
}

double mean_of(const std::vector<SliceCell>& cells, const std::function<double(const SliceCell&)>& value) {
  double sum = 0;
  double voxels = 0;
  for (const SliceCell& cell : cells) {
    sum += cell.voxels * value(cell);
    voxels += cell.voxels;
  }
  return sum / voxels;
}

double unevenness_of(const std::vector<SliceCell>& cells, const std::vector<double>& factors) {
  return std::sqrt(mean_of(
             cells, [&](const SliceCell& cell) { return std::pow(combined(cell.departure, factors), 2); })) /
         mean_of(cells, [&](const SliceCell& cell) { return combined(cell.mean, factors); });
}

/// The object's mean is held fixed, since a slice of zeros would be the most uniform. Empty if the polynomial
/// does not rise ever faster from 0, or falls behind b up to `highest`.
std::vector<double> polynomial_of(const std::vector<SliceCell>& cells, std::size_t degree, double highest) {
  Powers means{};
  for (std::size_t power = 0; power < kFittedPowers; ++power)
    means.at(power) = mean_of(cells, [&](const SliceCell& cell) { return cell.mean.at(power); });
  const auto weighted = [&](auto value) {
    return tabulate(count_of(cells),
                    [&](Index i) { return std::sqrt(cells[i].voxels) * value(cells[i].departure); });
  };
  std::vector<std::vector<double>> terms;
  for (std::size_t power = 1; power < degree; ++power)
    terms.push_back(
        weighted([&](const Powers& of) { return of.at(power) - means.at(power) / means[0] * of[0]; }));
  std::vector<double> factors = least_squares(terms, weighted([](const Powers& of) { return -of[0]; }));
  factors.insert(factors.begin(), 0);
  const double linear = factors[0] = 1 - combined(means, factors) / means[0];
  constexpr double kLeastLinearShare = 0.15;
  if (!(linear > kLeastLinearShare)) return {};
  for (double& factor : factors) factor /= linear;
  const double last_slope = combined({1, 2 * highest, 3 * highest * highest}, factors);
  return factors[1] > 0 && last_slope >= 1 ? factors : std::vector<double>();
}

HardeningFit best_fit(const std::vector<SliceCell>& cells, double highest) {
  constexpr std::size_t kFewestCells = 12;
  if (cells.size() < kFewestCells) return {};
  const double before = unevenness_of(cells, {1});
  HardeningFit fit{{}, 0, {before, before}};
  // Each further term must take away a good part of what is left.
  for (const auto& [degree, most_left] : {std::pair<std::size_t, double>(2, 1), {3, 0.8}}) {
    const std::vector<double> factors = polynomial_of(cells, degree, highest);
    if (factors.empty() || !(unevenness_of(cells, factors) < most_left * fit.unevenness[1])) continue;
    fit.polynomial = factors;
    fit.unevenness[1] = unevenness_of(cells, factors);
  }
  if (fit.polynomial.empty()) return fit;
  const auto gains = tabulate(
      count_of(cells), [&](Index i) { return combined(cells[i].mean, fit.polynomial) / cells[i].mean[0]; });
  fit.cupping = 1 - quantile(gains, 0.02) / quantile(gains, 0.98);
  return fit;
}

}  // namespace

HardeningFit fit_hardening(const TrialSlice& trial, const CorrectedViews& sinograms, double highest,
                           Backend& backend) {
  constexpr Index kWidest = 160;
  constexpr double kLeastCupping = 0.03;
  const Extent extent = trial.grid().extent();
  const Index stride = divide_up(extent.columns, kWidest);
  PowerSlices slices;
  CorrectedViews raised = sinograms;
  for (CorrectedViews& slice : slices) {
    slice = {shrunk(extent, stride), shrunk(trial.reconstruct(raised, backend).values, extent, stride)};
    std::ranges::transform(raised.values, sinograms.values, raised.values.begin(), std::multiplies());
  }
  // Steep cupping hides a faint edge, which shows once a first fit has flattened the slice.
  constexpr int kRounds = 3;
  HardeningFit fit{{1}};
  for (int round = 0; round < kRounds && !fit.polynomial.empty(); ++round)
    fit = best_fit(cells_of(slices, fit.polynomial), highest);
  if (fit.cupping < kLeastCupping || fit.unevenness[1] > fit.unevenness[0] / 2) fit.polynomial.clear();
  return fit;
}

}  // namespace strata::internal
