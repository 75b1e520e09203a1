#include "diagnose/beam_modes.hpp"

#include "align/symmetric_matrix.hpp"
#include "core/error.hpp"
#include "core/statistics.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "preprocess/lit_columns.hpp"

namespace strata::internal {
namespace {

Sampling binning_of(const BeamModes& modes, Extent scan) {
  return {lesser(modes.bin, scan.rows), lesser(modes.bin, scan.columns), 0};
}

Corrections of_counts() {
  Corrections corrections;
  corrections.values = Values::counts;
  return corrections;
}

/// How some of the flats differ from the mean of their group, within the beam and without their own means.
std::vector<std::vector<double>> flat_departures(const Scan& scan, const BeamModes& modes) {
  constexpr Index kMostFlats = 60;
  const Sampling binning = binning_of(modes, scan.extent());
  const Extent extent = modes.extent;
  const std::vector<Range> lit = lit_columns(scan, {0, extent.rows * binning.rows}, binning.rows);
  std::vector<Index> pixels;
  for (Index row = 0; row < extent.rows; ++row) {
    for (Index column = divide_up(lit[row].first, binning.columns); column < lit[row].end / binning.columns;
         ++column)
      pixels.push_back(extent.offset(0, row, column));
  }
  std::vector<std::vector<double>> departures;
  for (const FlatGroup& group : scan.flats) {
    if (frame_count(group.frames) < 2 || count_of(departures) >= kMostFlats) continue;
    Scan of_flats;
    of_flats.projections = group.frames;
    of_flats.flats = {{group.frames}};
    of_flats.darks = scan.darks;
    const ScanSampler sampler(of_flats);
    const auto share = greater<Index>(kMostFlats / count_of(scan.flats), 2);
    const CorrectedViews images =
        sampler.read(of_counts(), sampler.spread_views(share), {0, extent.rows}, binning);
    for (Index flat = 0; flat < images.extent.planes; ++flat) {
      double mean = 0;
      for (const Index pixel : pixels) mean += images.frame(flat)[pixel] / static_cast<double>(pixels.size());
      std::vector<double>& departure = departures.emplace_back(extent.plane_size());
      for (const Index pixel : pixels) departure[pixel] = images.frame(flat)[pixel] - mean;
    }
  }
  return departures;
}

/// Finds the greatest eigenvalue by repeated multiplication, and takes it out of the matrix.
std::pair<double, std::vector<double>> take_first_component(SymmetricMatrix& matrix) {
  constexpr int kRounds = 200;
  auto vector = tabulate(matrix.size(), [](Index i) { return std::cos(static_cast<double>(i * i)); });
  double value = 0;
  for (int round = 0; round < kRounds; ++round) {
    vector = matrix.times(vector);
    value = std::sqrt(inner(vector, vector));
    if (!(value > 0)) return {0, vector};
    for (double& entry : vector) entry /= value;
  }
  for (Index one = 0; one < matrix.size(); ++one) {
    for (Index other = 0; other <= one; ++other)
      matrix.set(one, other, matrix(one, other) - value * vector[one] * vector[other]);
  }
  return {value, vector};
}

/// Pairs of pixels, down and across, spread over an image. Near ones show the modes' fine detail even through
/// the object. Far ones show their slopes, where both are in the air.
std::vector<std::pair<Index, Index>> pixel_pairs(Extent image) {
  constexpr Index kPlacesAcross = 40;
  std::vector<std::pair<Index, Index>> pairs;
  const auto lags_in = [](Index length) {
    return std::array{greater<Index>(length / 32, 2), greater<Index>(length / 6, 1),
                      greater<Index>(length * 3 / 4, 1)};
  };
  for (Index row = 0; row < image.rows; row += divide_up(image.rows, kPlacesAcross)) {
    for (Index column = 0; column < image.columns; column += divide_up(image.columns, kPlacesAcross)) {
      const Index pixel = image.offset(0, row, column);
      for (const Index lag : lags_in(image.rows)) {
        if (row + lag < image.rows) pairs.emplace_back(pixel, pixel + lag * image.columns);
      }
      for (const Index lag : lags_in(image.columns)) {
        if (column + lag < image.columns) pairs.emplace_back(pixel, pixel + lag);
      }
    }
  }
  return pairs;
}

/// The factors with which the `terms` best explain `target`, by Cauchy's loss with a scale that narrows as
/// the fit improves.
std::vector<double> robust_factors(const std::vector<std::vector<double>>& terms,
                                   const std::vector<double>& target) {
  constexpr int kRounds = 12;
  const Index count = count_of(target);
  std::vector<double> factors(terms.size());
  for (int round = 0; round < kRounds; ++round) {
    const auto misfits = tabulate(count, [&](Index i) {
      double misfit = target[i];
      for (std::size_t term = 0; term < terms.size(); ++term) misfit -= factors[term] * terms[term][i];
      return std::abs(misfit);
    });
    std::vector<double> nonzero = misfits;
    std::erase(nonzero, 0.);
    const double scale = 3 * quantile(nonzero, 0.25);
    if (!(scale > 0)) break;
    const auto weighted = [&](const std::vector<double>& values) {
      return tabulate(count, [&](Index i) { return values[i] / (1 + std::pow(misfits[i] / scale, 2)); });
    };
    std::vector<std::vector<double>> columns(terms.size());
    std::ranges::transform(terms, columns.begin(), weighted);
    factors = least_squares(columns, weighted(target));
  }
  return factors;
}

}  // namespace

BeamModes find_beam_modes(const Scan& scan, std::optional<Index> count) {
  constexpr Index kWidest = 384;
  constexpr double kOverNoise = 3;
  const Extent file = scan.extent();
  BeamModes modes;
  modes.bin = greater<Index>(divide_up(greater(file.rows, file.columns), kWidest), 2);
  const Sampling binning = binning_of(modes, file);
  modes.extent = {0, file.rows / binning.rows, file.columns / binning.columns};
  const auto departures = flat_departures(scan, modes);
  const Index flats = count_of(departures);
  const Index freedom = flats - std::ranges::count_if(scan.flats, [](const FlatGroup& group) {
                          return frame_count(group.frames) > 1;
                        });
  if (const Index needed = count.value_or(2); greater(freedom, flats / 2) < needed || flats <= needed) {
    throw InputError(
        "<<dynamic-flats>> needs {} or more flats that were taken together, and {} has {}. Give more "
        "<<flats>>, "
        "or leave it out",
        needed + 1, scan.name, greater(flats, lesser<Index>(scan.flat_count(), 1)));
  }
  SymmetricMatrix products(flats);
  parallel_for_each(flats, [&](Index one) {
    for (Index other = 0; other <= one; ++other)
      products.set(one, other, inner(departures[one], departures[other]));
  });
  double left = 0;
  for (Index flat = 0; flat < flats; ++flat) left += products(flat, flat);
  // Smaller components are only rounding.
  const double least = 1e-9 * left + 1e-12 * static_cast<double>(flats * modes.extent.plane_size());
  while (modes.extent.planes < count.value_or(kMostBeamModes)) {
    const auto [value, vector] = take_first_component(products);
    left -= value;
    const Index others = greater(freedom, flats / 2) - modes.extent.planes - 1;
    if (value <= least || (!count && (others < 1 || value < kOverNoise * left / static_cast<double>(others))))
      break;
    for (Index pixel = 0; pixel < modes.extent.plane_size(); ++pixel) {
      double sum = 0;
      for (Index flat = 0; flat < flats; ++flat) sum += vector[flat] * departures[flat][pixel];
      modes.images.push_back(static_cast<float>(sum / std::sqrt(static_cast<double>(flats))));
    }
    ++modes.extent.planes;
  }
  return modes;
}

void fit_beam_weights(const ScanSampler& sampler, Range views, BeamModes& modes) {
  constexpr Index kViewsAtOnce = 64;
  const Extent extent = modes.extent;
  const auto pairs = pixel_pairs(extent);
  const auto differences_of = [&](const float* image) {
    return tabulate(count_of(pairs), [&](Index i) { return image[pairs[i].second] - image[pairs[i].first]; });
  };
  std::vector<std::vector<double>> terms(extent.planes);
  for (Index mode = 0; mode < extent.planes; ++mode)
    terms[mode] = differences_of(&modes.images[mode * extent.plane_size()]);
  for_each_piece(views, kViewsAtOnce, [&](Range some) {
    const CorrectedViews images =
        sampler.read(of_counts(), std::array{some}, {0, extent.rows}, binning_of(modes, sampler.extent()));
    parallel_for_each(some.size(), [&](Index i) {
      std::ranges::transform(robust_factors(terms, differences_of(images.frame(i))),
                             &modes.weights[(some.first + i) * extent.planes],
                             [](double factor) { return static_cast<float>(factor); });
    });
  });
}

double mean_of_modes(const BeamModes& modes, Index view, Range rows, Range columns) {
  const Extent extent = modes.extent;
  double sum = 0;
  for (Index mode = 0; mode < extent.planes; ++mode) {
    for (Index row = rows.first; row < rows.end; ++row) {
      for (Index column = columns.first; column < columns.end; ++column) {
        sum += modes.weights[view * extent.planes + mode] *
               modes.images[extent.offset(mode, lesser(row / modes.bin, extent.rows - 1),
                                          lesser(column / modes.bin, extent.columns - 1))];
      }
    }
  }
  return sum / static_cast<double>(rows.size() * columns.size());
}

}  // namespace strata::internal
